"""Quaternions as (..., 4) arrays in wxyz order. Every function broadcasts over leading axes."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, frozen, length, unit

IDENTITY: Floats = frozen([1.0, 0.0, 0.0, 0.0])
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def identity(*shape: int) -> Floats:
    return np.tile(IDENTITY, (*shape, 1))


def normalize(q: Floats) -> Floats:
    """Unit quaternions. A zero quaternion becomes the identity."""
    size = length(q)[..., None]
    return np.where(size < 1e-12, IDENTITY, q / np.maximum(size, 1e-12))


def conj(q: Floats) -> Floats:
    """The inverse of a unit quaternion."""
    result: Floats = q * _CONJUGATE
    return result


def dot(a: Floats, b: Floats) -> Floats:
    result: Floats = np.einsum("...i,...i->...", a, b)
    return result


def mul(a: Floats, b: Floats) -> Floats:
    """The rotation `b`, then `a`."""
    aw, ax, ay, az = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bw, bx, by, bz = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    out = np.empty(np.broadcast_shapes(a.shape, b.shape))
    out[..., 0] = aw * bw - ax * bx - ay * by - az * bz
    out[..., 1] = aw * bx + ax * bw + ay * bz - az * by
    out[..., 2] = aw * by - ax * bz + ay * bw + az * bx
    out[..., 3] = aw * bz + ax * by - ay * bx + az * bw
    return out


def rotate(q: Floats, v: Floats) -> Floats:
    """The vectors `v` (..., 3) turned by `q`."""
    w, x, y, z = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    vx, vy, vz = v[..., 0], v[..., 1], v[..., 2]
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    out = np.empty((*np.shape(tx), 3))
    out[..., 0] = vx + w * tx + y * tz - z * ty
    out[..., 1] = vy + w * ty + z * tx - x * tz
    out[..., 2] = vz + w * tz + x * ty - y * tx
    return out


def angle(a: Floats, b: Floats = IDENTITY) -> Floats:
    """The shortest rotation between `a` and `b`, in radians from 0 to pi. Exact near zero."""
    apart, together = length(a - b), length(a + b)
    result: Floats = 4 * np.arctan2(np.minimum(apart, together), np.maximum(apart, together))
    return result


def align(q: Floats, reference: Floats = IDENTITY) -> Floats:
    """`q` or `-q`, whichever lies nearer to `reference`."""
    return np.where(dot(q, reference)[..., None] < 0, -q, q)


def unroll(q: Floats) -> Floats:
    """(F, ..., 4) with signs chosen so that each frame lies near the one before it."""
    signs = np.ones(q.shape[:-1])
    signs[1:] = np.cumprod(np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0), axis=0)
    result: Floats = q * signs[..., None]
    return result


def from_rotvec(v: Floats) -> Floats:
    """From axis times angle, (..., 3)."""
    half = length(v)[..., None] / 2
    return np.concatenate([np.cos(half), v * (0.5 * np.sinc(half / np.pi))], axis=-1)


def to_rotvec(q: Floats) -> Floats:
    """Axis times angle (..., 3), the short way round."""
    sine, cosine = length(q[..., 1:]), q[..., 0]
    gain = 2 * np.arctan2(sine, np.abs(cosine)) / np.maximum(sine, 1e-30)
    result: Floats = q[..., 1:] * np.where(cosine < 0, -gain, gain)[..., None]
    return result


def about(axis: ArrayLike, radians: ArrayLike) -> Floats:
    """Rotations by `radians` (...) about the unit `axis` (..., 3)."""
    return from_rotvec(np.asarray(axis, dtype=float) * np.asarray(radians, dtype=float)[..., None])


def between(a: Floats, b: Floats) -> Floats:
    """The shortest rotation that turns the direction `a` (..., 3) into `b`."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    cosine = dot(a, b)[..., None]
    across = np.cross(a, np.eye(3)[np.argmin(np.abs(a), axis=-1)])
    axis = np.where(cosine < 1e-12 - 1, across, np.cross(a, b))
    return normalize(np.concatenate([1 + cosine, axis], axis=-1))


def slerp(a: Floats, b: Floats, t: ArrayLike) -> Floats:
    """From `a` to `b` the short way round, at the fractions `t` (...)."""
    fraction = np.asarray(t, dtype=float)[..., None]
    b = align(b, a)
    arc = angle(a, b)[..., None] / (2 * np.pi)
    weight_a = (1 - fraction) * np.sinc((1 - fraction) * arc)
    result: Floats = (weight_a * a + fraction * np.sinc(fraction * arc) * b) / np.sinc(arc)
    return result


def twist(q: Floats, axis: int = 2) -> Floats:
    """The part of `q` that turns about a coordinate axis, in radians from -pi to pi."""
    q = align(q)
    result: Floats = 2 * np.arctan2(q[..., 1 + axis], q[..., 0])
    return result


def to_matrix(q: Floats) -> Floats:
    """(..., 3, 3), for column vectors."""
    w, x, y, z = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    xx, yy, zz, xy, xz, yz = x * x, y * y, z * z, x * y, x * z, y * z
    wx, wy, wz = w * x, w * y, w * z
    m = np.empty((*q.shape[:-1], 3, 3))
    m[..., 0, 0], m[..., 0, 1], m[..., 0, 2] = 0.5 - yy - zz, xy - wz, xz + wy
    m[..., 1, 0], m[..., 1, 1], m[..., 1, 2] = xy + wz, 0.5 - xx - zz, yz - wx
    m[..., 2, 0], m[..., 2, 1], m[..., 2, 2] = xz - wy, yz + wx, 0.5 - xx - yy
    m *= 2
    return m


def from_matrix(m: Floats) -> Floats:
    """From rotation matrices (..., 3, 3), with w >= 0."""
    a, b, c = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    wx, wy, wz = (m[..., i, j] - m[..., j, i] for i, j in ((2, 1), (0, 2), (1, 0)))
    xy, xz, yz = (m[..., i, j] + m[..., j, i] for i, j in ((0, 1), (0, 2), (1, 2)))
    squares = [1 + a + b + c, 1 + a - b - c, 1 - a + b - c, 1 - a - b + c]
    # Each row of 4 q q^T is a multiple of q; the one with the largest diagonal is the most exact.
    row = np.argmax(squares, axis=0)
    outer = [
        [squares[0], wx, wy, wz],
        [wx, squares[1], xy, xz],
        [wy, xy, squares[2], yz],
        [wz, xz, yz, squares[3]],
    ]
    return align(normalize(np.stack([np.choose(row, column) for column in outer], axis=-1)))


def from_euler(radians: Floats, order: str) -> Floats:
    """From angles (..., len(order)) in BVH's convention: "ZXY" is Rz @ Rx @ Ry.

    Blender names the same rotation the other way round, "YXZ", and lists its angles as x, y, z.
    """
    # A turn about one axis has two zeros, so this is half of `mul`'s work on every key of a file.
    parts: list[Floats | float] = [1.0, 0.0, 0.0, 0.0]
    for column, axis in enumerate(order):
        half = radians[..., column] / 2
        cosine, sine = np.cos(half), np.sin(half)
        a, b, c = (1 + ("XYZ".index(axis) + shift) % 3 for shift in range(3))
        parts[0], parts[a], parts[b], parts[c] = (
            parts[0] * cosine - parts[a] * sine,
            parts[a] * cosine + parts[0] * sine,
            parts[b] * cosine + parts[c] * sine,
            parts[c] * cosine - parts[b] * sine,
        )
    return np.stack(parts, axis=-1) if order else identity(*radians.shape[:-1])
