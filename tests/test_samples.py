import subprocess
import sys

import numpy as np
import pytest

from motionwright.jobs.load import load
from motionwright.motion import kinematics

from support import SAMPLES


def test_the_samples_are_what_their_script_makes(tmp_path):
    subprocess.run([sys.executable, SAMPLES / "make_samples.py", tmp_path], check=True)
    made = sorted(tmp_path.iterdir())
    assert len(made) == 6
    for path in made:
        fresh, kept = (kinematics.world_positions(load(p)) for p in (path, SAMPLES / path.name))
        assert np.allclose(fresh, kept, atol=1e-5), path.name


def test_the_walk_plants_its_feet():
    clip = load(SAMPLES / "walk.glb")
    ball = kinematics.world_positions(clip)[4:18, clip.skeleton.index("LeftToeBase")]
    assert np.ptp(ball[:, [0, 2]], axis=0).max() < 1e-4
    assert np.diff(ball[:, 1]) * clip.fps == pytest.approx(1.2, abs=1e-3)
