"""The zip, installed in a clean Blender."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

import motionwright

from support import ROOT, blender_program, run, run_blender

STARTUP = """
import sys
name = "bl_ext.user_default.motionwright"
assert name in sys.modules, "not enabled"
print("HEAVY", sorted({"numpy", "scipy"} & set(sys.modules)))
"""


def test_the_manifest_has_the_packages_version():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert manifest["version"] == motionwright.__version__


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a Blender that has only our extension."""
    blender_program()
    folder = tmp_path_factory.mktemp("extension")
    subprocess.run([sys.executable, ROOT / "tools/build_extension.py", "--out", folder], check=True)
    (built,) = folder.glob("*.zip")
    env = {"BLENDER_USER_RESOURCES": str(folder / "user")}
    (folder / "user").mkdir()
    words = ("--command", "extension", "install-file", "--repo", "user_default", "--enable", built)
    result = run_blender(*words, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return env


@pytest.mark.program
@pytest.mark.parametrize(("file", "code"), [("walk.glb", 0), ("walk_pop.glb", 1), ("no.glb", 2)])
def test_the_installed_command_exits_with_the_verdict(installed, file, code):
    words = ("--command", "motionwright", "loop-qc", "--src", f"samples/{file}", "--json", "-")
    result = run_blender(*words, env=installed)
    assert result.returncode == code
    assert json.loads(result.stdout)["verdict"] == ("pass", "fail", "error")[code]


@pytest.mark.program
def test_start_up_loads_no_heavy_library(installed):
    result = run_blender("--python-exit-code", "1", "--python-expr", STARTUP, env=installed)
    assert "HEAVY []" in result.stdout, result.stdout + result.stderr


@pytest.mark.program
def test_a_bare_checkout_borrows_the_extensions_libraries(installed, tmp_path):
    words = ("--factory-startup", "--python", "tools/dataset.py", "--", "samples/walk.bvh")
    words += ("--out", tmp_path / "set.npz")
    without = run_blender(*words, env={"BLENDER_USER_RESOURCES": str(tmp_path)})
    assert without.returncode == 2
    assert "install the Motionwright extension" in without.stderr
    result = run_blender(*words, env=installed)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "set.npz").exists()


@pytest.mark.program
def test_an_animator_fixes_and_exports_a_take_and_no_preview_outlives_its_rig(installed, tmp_path):
    if not shutil.which("xvfb-run"):
        pytest.skip("the window needs xvfb-run")
    script = ("tests/run_window.py", "tests/animator.py", "samples/raw_take.bvh", tmp_path)
    result = subprocess.run(
        [sys.executable, *script],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env={**os.environ, **installed},
    )
    said = result.stdout + result.stderr
    assert result.returncode == 0, said
    assert "Traceback" not in said
    assert run("loop-qc", "--src", tmp_path / "hero.glb").code == 0
