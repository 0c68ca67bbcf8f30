"""What the tests share: where things are, and ways to run the product."""

import contextlib
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "samples"
SHARED = Path(os.environ.get("MOTIONWRIGHT_SHARED", ROOT.parent / "shared"))


def shared(relative):
    """A file under the shared folder, such as "data/cmu/01_01.bvh", or a skip."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"shared/{relative} is absent")
    return path


def blender_program():
    program = os.environ.get("BLENDER") or shutil.which("blender")
    if not program:
        pytest.skip("no Blender program: set $BLENDER")
    return program


def run_blender(*words, env=None):
    """Run the real program in the background. Mark such tests `program`."""
    return subprocess.run(
        [blender_program(), "--background", *map(str, words)],
        capture_output=True,
        text=True,
        timeout=600,
        cwd=ROOT,
        env={**os.environ, **(env or {})},
    )


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*words):
    """Run a command in this process. With `--json -`, `.json` is its result."""
    from motionwright.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(word) for word in words])
    return Run(code, out.getvalue(), err.getvalue())
