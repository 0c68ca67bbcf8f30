"""How sharply each bone changes its angular velocity at the seam, and inside the clip."""

import math
from dataclasses import dataclass

import numpy as np

from ..motion import quat, resample
from ..motion.arrays import Floats, length
from ..motion.clip import Clip
from ..motion.roles import Roles
from .seam import turn_deg

FRAME_S = 1 / 30
"""Velocities are measured over this time, so that they do not depend on the file's rate."""

NOTICEABLE_DEG = 3.0
_SHARPER = 2.5
_SHARPER_IN_REVERSAL = 1.25
_USUAL = 0.985
_REVERSAL = 0.8
_STANDSTILL = 0.02  # of the speed on the other side of the seam


@dataclass(frozen=True, eq=False)
class VelocityGaps:
    """Each (J,), in degrees per frame at 30 fps."""

    gap_deg: Floats
    usual_deg: Floats
    """The sharpest change inside the clip, of the bone or of its partner on the other side."""
    is_reversal: bool
    """The whole body turns back on its path, as no foot strike makes it do."""
    is_stall: bool
    """The whole body stands still on one side of the seam, and never inside the clip."""

    @property
    def limit_deg(self) -> Floats:
        """Up to what gap each bone is unnoticeable, or in character."""
        factor = _SHARPER_IN_REVERSAL if self.is_reversal else _SHARPER
        allowed = self.usual_deg * (0.0 if self.is_stall else factor)
        result: Floats = np.maximum(NOTICEABLE_DEG, allowed)
        return result


def velocity_gaps(clip: Clip, roles: Roles, is_open: bool = False) -> VelocityGaps:
    """With `is_open`, the wrap is taken as one more frame, which has a junction at each end."""
    times, rotations = clip.times, clip.rotations
    if is_open:
        times = np.append(times, times[-1] + 1 / clip.fps)
        rotations = np.concatenate([rotations, rotations[:1]])
    window = min(FRAME_S, float(times[-1] - times[0])) or FRAME_S

    def velocity(direction: int) -> Floats:
        before, after, fraction = resample.bracket(times, times + direction * window)
        nearby = quat.slerp(rotations[before], rotations[after], fraction[:, None])
        return turn_deg(rotations, nearby) * (direction * FRAME_S / window)

    if np.abs(np.diff(times) / FRAME_S - 1).max(initial=0) < 1e-3:  # the keys are the window
        leaving = turn_deg(rotations, np.concatenate([rotations[1:], rotations[-1:]]))
        arriving = np.roll(leaving, 1, axis=0)
    else:
        arriving, leaving = velocity(-1), velocity(1)
    gap = length(leaving[0] - arriving[-1])
    if is_open and len(times) > 2:
        beyond = max(1.0, window * clip.fps)  # at high rates the window reaches past the last key
        gap = np.maximum(gap, length(leaving[-2] * beyond - arriving[-2]))

    # A hitch beside the seam must not excuse the seam, so the keys next to it are left out.
    from_seam = np.minimum(times - times[0], times[-1] - times)
    inside = from_seam > 1.5 * max(window, 1 / clip.fps)
    inside = inside if inside.any() else from_seam > 0.99 * window
    usual = np.zeros_like(gap)
    if inside.any():
        # In a long take, a rare glitch is not its character.
        changes = length(leaving[inside] - arriving[inside])
        usual = np.sort(changes, axis=0)[math.ceil(_USUAL * (len(changes) - 1))]
    pairs = np.array(roles.pairs, dtype=int).reshape(-1, 2)
    usual[pairs] = usual[pairs].max(axis=1, keepdims=True)

    weight = 1 / (length(leaving).mean(axis=0) + 1) ** 2
    against = -weight @ quat.dot(arriving[-1], leaving[0])
    moving = weight @ (length(arriving[-1]) ** 2 + length(leaving[0]) ** 2) / 2
    sides = length(arriving[-1]).max(), length(leaving[0]).max()
    still = _STANDSTILL * max(sides)
    is_stall = min(sides) < still and not np.any(length(leaving[inside]).max(axis=1) < still)
    return VelocityGaps(gap, usual, bool(against > _REVERSAL * moving), bool(is_stall))
