"""Outside programs that judge what we write. Mark tests that use them `outside`."""

import json
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

from support import ROOT


def node(script, *words, stdin=None):
    """What a script in tests/node prints, read as JSON."""
    return json.loads(_run(ROOT / "tests/node" / script, *words, stdin=stdin))


def gltfpack(source, out, *flags):
    _run(ROOT / "node_modules/gltfpack/cli.js", "-i", source, "-o", out, *flags)


def gltf_errors(*files):
    """For each file, how often Khronos' validator finds each kind of error."""
    reports = node("validate.js", *files)
    return [Counter(i["code"] for i in issues if i["severity"] == 0) for issues in reports]


def new_gltf_errors(source, *results):
    """The validator's errors in any of `results` beyond those that `source` has."""
    before, *after = gltf_errors(source, *results)
    return sum((errors - before for errors in after), Counter())


@dataclass
class Playback:
    """A clip as three.js loops it, over T ticks."""

    fps: float
    duration_s: float
    names: list[str]
    positions: np.ndarray
    """(T, J, 3) in world space, with Z up."""
    rotations: np.ndarray
    """(T, J, 4) local, as three.js has them."""

    @property
    def steps_m(self):
        """(T - 1,) how far the fastest joint moves in each tick."""
        return np.linalg.norm(np.diff(self.positions, axis=0), axis=-1).max(axis=1)

    @property
    def steps_deg(self):
        """(T - 1,) how far the fastest joint turns in each tick."""
        cosines = np.abs(np.sum(self.rotations[1:] * self.rotations[:-1], axis=-1))
        return np.degrees(2 * np.arccos(np.minimum(cosines, 1))).max(axis=1)

    @property
    def at_wrap(self):
        """(T - 1,) True for the steps into and out of each wrap."""
        cycles = (np.arange(len(self.positions) - 1) + 0.5) / (self.duration_s * self.fps)
        return np.abs(cycles - np.round(cycles)) * self.duration_s * self.fps < 0.99


def play_in_three(glb, fps, name=None, cycles=3):
    """Loop the clip called `name`, or the first, with one tick for each frame at `fps`."""
    played = node("play.js", glb, fps, cycles, *([name] if name else []))
    positions = np.array(played["positions"])[..., [0, 2, 1]] * [1, -1, 1]
    return Playback(
        fps, played["duration"], played["names"], positions, np.array(played["rotations"])
    )


def _run(script, *words, stdin=None):
    program = shutil.which("node")
    if not program or not (ROOT / "node_modules").is_dir():
        pytest.skip("the outside judges need Node.js and `npm install`")
    done = subprocess.run(
        [program, script, *map(str, words)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
