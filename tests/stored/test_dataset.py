"""The files hold two frames at 25 fps: the hips move 20 cm forward as the head nods by 90°."""

from pathlib import Path

import numpy as np
import pybvh_ml
import pytest

from motionwright.learn import dataset_read
from motionwright.learn.stats_file import load_stats
from motionwright.motion import kinematics

V1 = Path(__file__).parent / "v1"


@pytest.mark.parametrize("name", ["stats.npz", "stats", "dataset.npz"])
def test_version_1_statistics(name):
    stats = load_stats(V1 / name)
    np.testing.assert_allclose(stats.mean, [0, 0, 10, 0, 0, 0, 0, np.pi / 4, 0])
    np.testing.assert_allclose(stats.std, [1, 1, 10, 1, 1, 1, 1, np.pi / 4, 1])
    assert np.flatnonzero(~stats.constant).tolist() == [2, 7]
    assert stats.about["representation"] == "euler"
    assert stats.about["skeleton_info"]["unit_m"] == 0.01


def test_a_version_1_dataset():
    clip = dataset_read.read_clip(dataset_read.open_dataset(V1 / "dataset.npz"), 0)
    assert (clip.name, clip.fps) == ("nod", 25)
    tips = kinematics.world_tips(clip)[:, 1]
    np.testing.assert_allclose(tips, [[0.1, 0, 1.9], [0.1, -0.4, 1.7]], atol=1e-9)
    assert dataset_read.read_array(V1 / "dataset.npz").shape == (1, 2, 9)
    assert pybvh_ml.load_preprocessed(V1 / "dataset.npz")["labels"].tolist() == [0]
