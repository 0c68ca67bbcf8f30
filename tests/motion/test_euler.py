from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motionwright.motion import euler, quat

ORDERS = ["".join(order) for order in permutations("XYZ")]


@pytest.mark.parametrize("order", ORDERS)
def test_angles_give_the_rotation_that_scipy_builds(order):
    turns = quat.normalize(np.random.default_rng(0).normal(size=(200, 4)))
    built = Rotation.from_euler(order, euler.continuous(turns, order)).as_matrix()
    assert np.allclose(built, quat.to_matrix(turns))


@pytest.mark.parametrize("order", ORDERS)
def test_smooth_angles_come_back_past_half_turns_whatever_the_signs(order):
    angles = np.linspace([0.1, 0.2, -0.3], [9.0, -7.0, 5.0], 300)
    signs = np.random.default_rng(0).choice([-1, 1], (300, 1))
    found = euler.continuous(quat.from_euler(angles, order) * signs, order, near=angles[0])
    assert np.allclose(found, angles)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("side", [1, -1])
def test_frames_in_gimbal_lock_do_not_jump(order, side):
    middle = side * np.radians([90, 90, 88, 86, 88, 90, 90, 92, 94])
    angles = np.stack([np.full(9, 0.7), middle, np.full(9, -1.1)], axis=1)
    assert np.allclose(euler.continuous(quat.from_euler(angles, order), order, angles[0]), angles)
    steps = np.diff(euler.continuous(quat.from_euler(angles, order), order), axis=0)
    assert np.abs(steps).max() < np.radians(2.1)


@pytest.mark.parametrize("mode", ORDERS)
def test_blenders_convention(bpy, mode):
    from mathutils import Euler

    turn = np.array([Euler((0.3, -0.5, 1.2), mode).to_quaternion()])
    assert np.allclose(euler.continuous_xyz(turn, mode), [[0.3, -0.5, 1.2]], atol=1e-6)
