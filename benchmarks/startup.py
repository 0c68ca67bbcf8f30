"""python benchmarks/startup.py: what enabling the extension adds to Blender's start ($BLENDER).

Blender's own glTF add-on, which every start enables, is timed beside it.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Importing and registering is all that a start does for an enabled add-on.
TIMED = """
import importlib, sys, time
sys.modules["io_scene_gltf2"].unregister()
for loaded in [name for name in sys.modules if name.startswith("io_scene_gltf2")]:
    del sys.modules[loaded]
for name in ("bl_ext.user_default.motionwright", "io_scene_gltf2"):
    start = time.perf_counter()
    importlib.import_module(name).register()
    print(name, "took", 1000 * (time.perf_counter() - start))
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "BLENDER_USER_RESOURCES": folder}
        env.pop("PYTHONDONTWRITEBYTECODE", None)

        def blender(*words: str) -> str:
            command = [os.environ.get("BLENDER", "blender"), "--background", *words]
            return subprocess.run(
                command, env=env, capture_output=True, text=True, check=True
            ).stdout

        build = [sys.executable, str(ROOT / "tools/build_extension.py"), "--out", folder]
        subprocess.run(build, check=True, capture_output=True)
        (built,) = Path(folder).glob("*.zip")
        blender("--command", "extension", "install-file", "-e", "-r", "user_default", str(built))
        said = "".join(blender("--factory-startup", "--python-expr", TIMED) for _ in range(7))
    for label in ("motionwright", "io_scene_gltf2"):
        times = [float(ms) for ms in re.findall(rf"{label} took (\S+)", said)]
        print(f"enabling {label}: {statistics.median(times):.0f} ms, the median of {len(times)}")


if __name__ == "__main__":
    main()
