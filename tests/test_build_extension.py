"""What the build script says on a machine that lacks something."""

import platform
import runpy
import subprocess
import sys

import pytest

from support import ROOT

SCRIPT = ROOT / "tools/build_extension.py"


def test_a_missing_blender_is_named_before_any_download(tmp_path):
    bare_python = [sys.executable, "-I", "-S"]
    result = subprocess.run(
        [*bare_python, SCRIPT, "--platform", "linux-x64", "--out", tmp_path],
        env={"BLENDER": "no-such-blender"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("Blender is needed, and 'no-such-blender' is no program")


def test_a_machine_without_wheels_gets_no_zip_of_another(monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(sys, "argv", [str(SCRIPT)])
    with pytest.raises(SystemExit):
        runpy.run_path(str(SCRIPT), run_name="__main__")
    assert "no wheels for linux-arm64" in capsys.readouterr().err
