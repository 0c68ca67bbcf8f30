"""Quaternions as Euler angles that do not jump from frame to frame.

An order is three different axes in BVH's convention, as for `quat.from_euler`: "ZXY" is
Rz @ Rx @ Ry, with the angles listed in that order.
"""

import numpy as np

from .arrays import Bools, Floats

_TURN = 2 * np.pi
_LOCKED = 1e-6  # radians from gimbal lock within which rounding decides the outer angles


def continuous(rotations: Floats, order: str, near: Floats | None = None) -> Floats:
    """(F, ..., 4) -> (F, ..., 3) radians, each frame as near to the one before as it can be.

    Angles run on past 180° and through gimbal lock. The first frame lies as near as it can to
    the angles `near` (..., 3); without them, the curves lie as near to zero as they can.
    """
    angles = _solve(rotations, order, near)
    other = angles * [1, -1, 1] + np.pi  # the second set of angles for the same rotation
    # Swapping both frames leaves their distance as it is, so each step can be decided alone.
    swaps = _distance(other[1:], angles[:-1]) < _distance(angles[1:], angles[:-1])
    swapped = np.zeros(angles.shape[:-1], dtype=bool)
    swapped[1:] = np.cumsum(swaps, axis=0) % 2
    if near is None:
        swapped ^= swapped.mean(axis=0) > 0.5
    else:
        swapped ^= _distance(other[0], near) < _distance(angles[0], near)
    curves = np.unwrap(_wrap(np.where(swapped[..., None], other, angles)), axis=0)
    if near is None:
        excess = np.clip(0.0, curves.min(axis=0), curves.max(axis=0))
    else:
        excess = curves[0] - near
    result: Floats = curves - _TURN * np.round(excess / _TURN)
    return result


def continuous_xyz(rotations: Floats, mode: str, near: Floats | None = None) -> Floats:
    """`continuous` in Blender's convention: `mode` is a rotation mode, the angles are x, y, z."""
    order = mode[::-1]
    start = None if near is None else near[..., ["XYZ".index(axis) for axis in order]]
    return continuous(rotations, order, start)[..., [order.index(axis) for axis in "XYZ"]]


def _solve(rotations: Floats, order: str, near: Floats | None) -> Floats:
    """Angles with the middle one within 90°, from half the sum and difference of the others."""
    if sorted(order) != ["X", "Y", "Z"]:
        raise ValueError(f"{order!r} is not an order of the three axes")
    handed = 1.0 if order in "XYZXY" else -1.0
    w = rotations[..., 0]
    first, middle, last = (rotations[..., 1 + "XYZ".index(axis)] for axis in order)
    last = last * handed
    plus, minus = np.hypot(w + middle, first + last), np.hypot(w - middle, first - last)
    half_sum = np.arctan2(first + last, w + middle)
    half_difference = np.arctan2(first - last, w - middle)
    outer = np.stack([half_sum + half_difference, half_sum - half_difference])
    # In gimbal lock only the sum or the difference counts, so the last angle stays where it was.
    locked = np.minimum(plus, minus) < _LOCKED
    if locked.any():
        held = _hold(outer[1], locked, 0.0 if near is None else near[..., 2] * handed)
        rest = np.where(minus < plus, 2 * half_sum - held, 2 * half_difference + held)
        outer = np.where(locked, np.stack([rest, held]), outer)
    bend = 2 * np.arctan2(plus, minus) - np.pi / 2
    return np.stack([outer[0], bend, outer[1] * handed], axis=-1)


def _hold(values: Floats, unknown: Bools, default: Floats | float) -> Floats:
    """(F, ...) with each unknown value taken from the last known frame, or else the first."""
    frames = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    known = np.maximum.accumulate(np.where(unknown, np.argmin(unknown, axis=0), frames), axis=0)
    return np.where(unknown.all(axis=0), default, np.take_along_axis(values, known, axis=0))


def _wrap(radians: Floats) -> Floats:
    result: Floats = radians - _TURN * np.round(radians / _TURN)
    return result


def _distance(a: Floats, b: Floats) -> Floats:
    result: Floats = np.square(_wrap(a - b)).sum(axis=-1)
    return result
