"""python tools/build_extension.py: build and validate the extension's zip for each platform.

It needs pip, and Blender: the `bpy` module, `$BLENDER`, or `blender` on the path.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAX_BYTES = 200_000_000

# Blender's name for each platform, and the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_12_0_arm64",),
}

# Blender resolves no dependencies and brings its own numpy: 1.24 in 4.3, and 2.x from 5.1 on.
_EVERYWHERE = ("pybvh==0.8.2", "pybvh-ml==0.6.0", "robust-laplacian==1.1.0")
WHEELS = {"3.11": ("scipy==1.15.3", *_EVERYWHERE), "3.13": ("scipy==1.16.3", *_EVERYWHERE)}


def build(target: str | None, out: Path) -> Path:
    """The zip for a platform, or with None a small one whose features need numpy alone."""
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    name = f"motionwright-{tomllib.loads(manifest)['version']}-{target or 'no-wheels'}.zip"
    with tempfile.TemporaryDirectory() as folder:
        stage, built = Path(folder) / "stage", Path(folder) / name
        shutil.copytree(ROOT / "addon", stage, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "LICENSE", stage)
        if target:
            wheels = [f"./wheels/{wheel.name}" for wheel in download(target, stage / "wheels")]
            lists = f"platforms = {json.dumps([target])}\nwheels = {json.dumps(wheels)}\n"
            manifest = lists + manifest
        (stage / "blender_manifest.toml").write_text(manifest, encoding="utf-8")
        extension_tool("build", "--source-dir", str(stage), "--output-filepath", str(built))
        extension_tool("validate", str(built))  # `build` can succeed on an invalid extension
        if built.stat().st_size > MAX_BYTES:
            sys.exit(f"{name} is over the {MAX_BYTES:,} bytes that Blender's repository accepts")
        out.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(built, out / name))


def download(target: str, folder: Path) -> list[Path]:
    for python, packages in WHEELS.items():
        tags = [f"--platform={tag}" for tag in PLATFORMS[target]]
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
        pip = [sys.executable, "-m", "pip", "download", f"--dest={folder}"]
        subprocess.run([*pip, *options, *tags, *packages], check=True)
    return sorted(folder.glob("*.whl"))


def extension_tool(*words: str) -> None:
    module = find_spec("bpy")
    folders = (module.submodule_search_locations or []) if module else []
    scripts = [p for f in folders for p in Path(f).glob("*/scripts/*/bl_pkg/cli/blender_ext.py")]
    if scripts:
        command = [sys.executable, str(scripts[0])]
    elif program := os.environ.get("BLENDER") or shutil.which("blender"):
        command = [program, "--factory-startup", "--command", "extension"]
    else:
        sys.exit('Blender is needed: set $BLENDER, or pip install ".[bpy]"')
    result = subprocess.run([*command, *words], capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"`extension {words[0]}` failed:\n{result.stdout}{result.stderr}")


def main() -> None:
    here = {"Windows": "windows-x64", "Darwin": "macos-arm64"}.get(platform.system(), "linux-x64")
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--platform",
        choices=[*PLATFORMS, "all", "none"],
        default=here,
        help="whose wheels to bundle (default: this machine's); none leaves them out",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    args = parser.parse_args()
    for target in PLATFORMS if args.platform == "all" else [args.platform]:
        built = build(None if target == "none" else target, args.out)
        print(f"{built}  {built.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
