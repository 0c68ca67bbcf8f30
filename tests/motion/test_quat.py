import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from motionwright.motion import kinematics, quat

A, B = Rotation.random(50, random_state=1), Rotation.random(50, random_state=2)


def ours(rotation):
    return np.roll(rotation.as_quat(), 1, axis=-1)


def same(q, rotation):
    return quat.angle(q, ours(rotation)).max() < 1e-9


def test_products_and_conversions_match_scipy():
    points = np.random.default_rng(0).normal(size=(50, 3))
    assert same(quat.mul(ours(A), ours(B)), A * B)
    assert same(quat.from_matrix(A.as_matrix()), A)
    assert same(quat.from_rotvec(A.as_rotvec()), A)
    assert np.allclose(quat.to_matrix(ours(A)), A.as_matrix())
    assert np.allclose(quat.to_rotvec(-ours(A)), A.as_rotvec())
    assert np.allclose(quat.rotate(ours(A), points), A.apply(points))
    assert np.allclose(quat.angle(ours(A), -ours(B)), (A.inv() * B).magnitude())


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_euler_angles_are_intrinsic(order):
    assert same(quat.from_euler(A.as_euler(order), order), A)


def test_slerp_takes_the_short_way():
    t = np.linspace(0, 1, 7)
    assert same(quat.slerp(ours(A[0]), -ours(A[1]), t), Slerp([0, 1], A[:2])(t))


def test_half_turns_and_no_turn():
    half = Rotation.from_rotvec(np.pi * np.eye(3))
    assert same(quat.from_matrix(half.as_matrix()), half)
    assert np.allclose(quat.rotate(quat.between(np.eye(3), -np.eye(3)), np.eye(3)), -np.eye(3))
    assert np.array_equal(quat.to_rotvec(quat.IDENTITY), np.zeros(3))
    assert np.allclose(quat.slerp(quat.IDENTITY, quat.IDENTITY, 0.3), quat.IDENTITY)
    assert np.array_equal(quat.normalize(np.zeros(4)), quat.IDENTITY)


@pytest.mark.parametrize("scale", [(1, 2, 3), (-1, 2, 3), (0, 0, 0)])
def test_matrices_survive_decomposition(scale):
    matrices = kinematics.compose(np.ones((50, 3)), ours(A), np.array(scale, dtype=float))
    assert np.allclose(kinematics.compose(*kinematics.decompose(matrices)), matrices)
