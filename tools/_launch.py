"""Runs a command from a bare checkout, in Blender or in plain Python."""

import sys
import traceback
from importlib import import_module, util
from pathlib import Path
from typing import NoReturn

ADDON = Path(__file__).resolve().parents[1] / "addon"


def launch(command: str) -> NoReturn:
    # Blender exits 0 after an uncaught exception, which would pass the gate.
    try:
        _import_checkout()
        code = import_module("motionwright.cli.main").main_in_blender([command, *_arguments()])
    except BaseException:
        traceback.print_exc()
        code = 2
    sys.exit(code)


def _arguments() -> list[str]:
    if "--" in sys.argv:
        return sys.argv[sys.argv.index("--") + 1 :]
    return [] if "bpy" in sys.modules else sys.argv[1:]


def _import_checkout() -> None:
    spec = util.spec_from_file_location("motionwright", ADDON / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"{ADDON} is missing")
    sys.modules["motionwright"] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if bpy := sys.modules.get("bpy"):
        # The installed extension's wheels, which --factory-startup leaves off the path.
        python = "python{}.{}".format(*sys.version_info)
        extensions = Path(bpy.utils.user_resource("EXTENSIONS"))
        sys.path.append(str(extensions / ".local" / "lib" / python / "site-packages"))
