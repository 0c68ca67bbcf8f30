"""The path that a body follows over the floor, apart from its sway, and moving joints along one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..motion import kinematics, quat
from ..motion.arrays import Floats
from ..motion.clip import Clip
from . import curves, ik
from .curves import Domain, Values, Wish

_EASE_PER_STRIDE = 0.4  # leaves 97% of a sway that repeats with each stride out of the path


@dataclass(frozen=True, eq=False)
class Path:
    """For each of F keys, a turn about the world's vertical axis and then a move."""

    turns: Floats
    """(F,) radians."""
    shifts: Values
    """(F,) metres over the floor, as x + iy."""
    rises: Floats
    """(F,) metres."""

    @classmethod
    def fixed(cls, keys: int, turn: float = 0.0, shift: complex = 0j) -> "Path":
        return cls(np.full(keys, turn), np.full(keys, complex(shift)), np.zeros(keys))

    @classmethod
    def through(cls, points: Values, turns: Floats, rises: Floats) -> "Path":
        """The path of a body that is at `points` and has made `turns` since the first key."""
        shifts = points - np.exp(1j * turns) * points[0]
        return cls(turns, shifts, rises)

    def inverse(self) -> "Path":
        return Path(-self.turns, -self.shifts * np.exp(-1j * self.turns), -self.rises)

    def after(self, other: "Path") -> "Path":
        shifts = self.shifts + np.exp(1j * self.turns) * other.shifts
        return Path(self.turns + other.turns, shifts, self.rises + other.rises)

    def carry(self, points: Floats) -> Floats:
        """Points (F, 3), each moved as the path is at its key."""
        moved = np.exp(1j * self.turns) * on_floor(points) + self.shifts
        return np.stack([moved.real, moved.imag, points[:, 2] + self.rises], axis=1)


def on_floor(points: Floats) -> Values:
    """(..., 3) as x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def world_rotation(clip: Clip, joint: int) -> Floats:
    """(F, 4) of one joint. A mirror counts as the half turn that does the same to an axis."""
    rotation = quat.identity(len(clip))
    for link in (joint, *clip.skeleton.ancestors(joint)):
        if (flipped := clip.scales[:, link] < 0).any():
            signs = np.where(flipped, -1.0, 1.0)
            signs *= signs.prod(axis=1, keepdims=True)
            rotation = quat.mul(quat.from_matrix(np.eye(3) * signs[:, None]), rotation)
        rotation = quat.mul(clip.rotations[:, link], rotation)
    return rotation


def headings(clip: Clip, joint: int) -> Floats:
    """(F,) radians by which a joint has turned about the vertical since the first key."""
    rotations = world_rotation(clip, joint)
    # Measured from the most usual tilt, which neither a rest pose nor a first frame need have.
    ups = quat.rotate(quat.conj(rotations), np.array([0.0, 0.0, 1.0]))
    usual = rotations[np.argmax(ups @ ups.mean(axis=0))]
    turns = np.unwrap(quat.twist(quat.mul(rotations, quat.conj(usual))))
    since: Floats = turns - turns[0]
    return since


def own_points(clip: Clip, joint: int) -> Values:
    """(F,) where a joint is over the floor."""
    return on_floor(kinematics.world_positions(clip)[:, joint])


def own_path(clip: Clip, joint: int) -> Path:
    """Every move of a joint, and every turn about the vertical."""
    points = kinematics.world_positions(clip)[:, joint]
    return Path.through(on_floor(points), headings(clip, joint), points[:, 2] - points[0, 2])


def steady_path(clip: Clip, joint: int, turn: float, rise_m: float, stride_s: float) -> Path:
    """The path of a joint without its sway, which ends where it does after turning by `turn`.

    One stride follows an arc at an even pace. A clip of several strides also keeps its slower
    bends and changes of pace.
    """
    points = own_points(clip, joint)
    phase = (clip.times - clip.times[0]) / clip.duration
    arc = phase * np.exp(0.5j * turn * (phase - 1)) * np.sinc(turn * phase / (2 * np.pi))
    chord = float(np.sinc(turn / (2 * np.pi)))
    # Near a whole circle the two ends say nothing of its size, and the sway's filter finds it.
    along = points[0] + (points[-1] - points[0]) * (arc / chord if abs(chord) > 0.2 else phase)
    turns = turn * phase
    if clip.duration > 1.7 * stride_s:
        domain = Domain(clip.times, np.ones(len(clip), dtype=bool), cyclic=True)
        ease_s = _EASE_PER_STRIDE * stride_s
        bends = curves.fit(domain, Wish(headings(clip, joint) - turns), ease_s=ease_s)
        aside = curves.fit(domain, Wish((points - along) / np.exp(1j * turns)), ease_s=ease_s)
        along = along + aside * np.exp(1j * turns)
        turns = turns + bends - bends[0]
    return Path.through(along, turns, rise_m * phase)


def move(clip: Clip, paths: Mapping[int, Path]) -> Clip:
    """The clip with each of some joints carried along its path. The rest follow."""
    world = kinematics.world_matrices(clip)
    translations, rotations = clip.translations.copy(), clip.rotations.copy()
    for joint, path in paths.items():
        above = [paths[other] for other in clip.skeleton.ancestors(joint) if other in paths]
        own = above[0].inverse().after(path) if above else path
        parent = int(clip.skeleton.parents[joint])
        parent_world = None if parent < 0 else world[:, parent]
        positions = world[:, joint, :3, 3]
        shift = own.carry(positions) - positions
        if np.abs(shift).max() > 1e-9:
            if parent_world is not None:
                shift = np.einsum("fij,fj->fi", np.linalg.pinv(parent_world[:, :3, :3]), shift)
            translations[:, joint] += shift
        if np.abs(own.turns).max() > 1e-9:
            turn = quat.about((0, 0, 1), own.turns)
            rotations[:, joint] = ik.turned(rotations[:, joint], parent_world, turn)
    return replace(clip, translations=translations, rotations=rotations)
