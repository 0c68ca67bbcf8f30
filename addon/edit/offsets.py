"""Closing a seam with offsets that fade, for any kind of channel.

Channels are (F, C, D): F keys of C channels, each a vector or a quaternion.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..motion import quat
from ..motion.arrays import Bools, Floats, length

_VELOCITY_STEP_S = 1 / 30  # shorter steps would measure a capture's noise
_SHORTEST_TURN_S = 0.15
_USUAL = 0.9  # the quantile of a channel's own kinks that a seam may keep
_STRAY = 4.0  # times the channel's largest other kink


@dataclass(frozen=True)
class Space:
    """How to take the offset (..., N) between two values, and how to apply one."""

    minus: Callable[[Floats, Floats], Floats]
    plus: Callable[[Floats, Floats], Floats]


VECTORS = Space(np.subtract, np.add)
TURNS = Space(
    lambda a, b: quat.to_rotvec(quat.mul(a, quat.conj(b))),
    lambda q, offset: quat.mul(quat.from_rotvec(offset), q),
)


@dataclass(frozen=True)
class Fade:
    """Seconds after the first key and before the last in which a clip may change."""

    head_s: float
    tail_s: float

    def keys(self, times: Floats) -> Bools:
        """(F,) the keys inside the fade."""
        head, tail = self.phases(times)
        inside: Bools = (head < 1) | (tail < 1)
        return inside

    def phases(self, times: Floats) -> tuple[Floats, Floats]:
        """(F,) twice: 0 at the seam, and 1 from the end of the fade on."""
        return _phase(times - times[0], self.head_s), _phase(times[-1] - times, self.tail_s)

    def weights(self, times: Floats) -> tuple[Floats, Floats]:
        """(F,) twice: 1 at the seam, 0 from the end of the fade on, and flat at both."""
        head, tail = ((1 - phase) ** 2 * (1 + 2 * phase) for phase in self.phases(times))
        return head, tail

    @property
    def head_share(self) -> float:
        """The part of a gap that the head takes, so that both sides fade it at one pace."""
        return self.head_s / (self.head_s + self.tail_s) if self.head_s else 0.0


def _phase(elapsed: Floats, fade_s: Floats | float) -> Floats:
    # The margin keeps a key that lies on the fade's end, to rounding, outside it.
    phase = elapsed / np.maximum(fade_s, 1e-9)
    return np.where((phase > 1 - 1e-4) | (np.asarray(fade_s) <= 0), 1.0, phase)


def close_pose(
    values: Floats, times: Floats, space: Space, fade: Fade, head_share: float | None = None
) -> Floats:
    """Channels whose ends meet. The offsets start flat, so the ends keep their velocities."""
    share = fade.head_share if head_share is None else head_share
    head, tail = fade.weights(times)
    gap = space.minus(values[-1], values[0])
    return space.plus(values, gap * (share * head - (1 - share) * tail)[:, None, None])


def close_velocity(
    values: Floats,
    times: Floats,
    space: Space,
    fade: Fade,
    *,
    tolerance: Floats | float = 1.0,
    limit: float = np.inf,
) -> Floats:
    """Closed channels that pass through the seam as smoothly as they move elsewhere.

    A kink is the part of a change of velocity that the changes before and after do not explain.
    The seam keeps `tolerance` (C,) times the channel's usual kink. Its whole change of velocity is
    held under `limit`, in the channel's units per second.
    """
    stride = _stride(times)
    if len(times) < 2 * stride + 2:
        return values
    velocities, kinks = _motion(values, times, space, stride)
    first, last = velocities[0], velocities[-1]
    around = _explained(last - velocities[-1 - stride], velocities[stride] - first)
    usual = np.quantile(kinks, _USUAL, axis=0) if len(kinks) else np.zeros(values.shape[1])
    change = first - last
    wanted = _at_most(around + _at_most(change - around, (usual + 1e-9) * tolerance), limit)
    excess = np.where((length(wanted) < length(change))[:, None], change - wanted, 0.0)

    # A slow channel may take long to turn round, as its offset stays small beside its own range.
    extent = length(np.ptp(space.minus(values, values[0]), axis=0))
    turn_s = np.maximum(1.35 * extent / np.maximum(length(excess), 1e-12), _SHORTEST_TURN_S)
    since, until = (times - times[0])[:, None], (times[-1] - times)[:, None]
    head = since * (1 - _phase(since, np.minimum(turn_s, fade.head_s))) ** 2
    tail = until * (1 - _phase(until, np.minimum(turn_s, fade.tail_s))) ** 2
    shape = head * fade.head_share + tail * (1 - fade.head_share)
    # The offsets' own curve leaves some change at the seam. That is how a limb turns round, and
    # it is taken out only as far as the limit demands.
    reached = shape[stride] / since[stride] + shape[-1 - stride] / until[-1 - stride]
    left = change - excess * reached[:, None]
    excess = excess + (left - _at_most(left, limit)) / np.maximum(reached, 0.2)[:, None]
    return space.plus(values, -excess * shape[..., None])


def mend_stray_ends(values: Floats, times: Floats, space: Space, fade: Fade) -> Floats:
    """Channels whose first or last key alone is out of line, with that key put back in line.

    Fading such a gap would move many good keys toward one bad one.
    """
    if len(times) < 8:
        return values
    steps = np.diff(times)
    velocities = space.minus(values[1:], values[:-1]) / steps[:, None, None]
    changes = length(np.diff(velocities, axis=0))
    others = changes[1:-1].max(axis=0) + 0.1 * length(velocities[1:-1]).max(axis=0)
    mended = values.copy()
    for end, near, way, fade_s in ((-1, -2, 1, fade.tail_s), (0, 1, -1, fade.head_s)):
        ahead = space.plus(values[near], velocities[near] * steps[end] * way)
        opposite = mended[-1 - end]
        miss = length(space.minus(ahead, opposite))
        gap = length(space.minus(values[end], opposite))
        stray = (changes[end] > _STRAY * others + 1e-6) & (miss < gap) & (fade_s > 0)
        fits = miss < others * steps[end]
        mended[end, stray] = np.where(fits[:, None], opposite, ahead)[stray]
    return mended


def _stride(times: Floats) -> int:
    """The keys in one step of velocity."""
    rate = (len(times) - 1) / max(float(times[-1] - times[0]), 1e-9)
    return max(1, min(round(rate * _VELOCITY_STEP_S), (len(times) - 2) // 2))


def _motion(values: Floats, times: Floats, space: Space, stride: int) -> tuple[Floats, Floats]:
    """Velocities (F - stride, C, N), and the sizes of the kinks inside the clip (..., C)."""
    spans = (times[stride:] - times[:-stride])[:, None, None]
    velocities = space.minus(values[stride:], values[:-stride]) / spans
    changes = velocities[stride:] - velocities[:-stride]
    around = _explained(changes[: -2 * stride], changes[2 * stride :])
    return velocities, length(changes[stride:-stride] - around)


def _explained(before: Floats, after: Floats) -> Floats:
    """The change of velocity to expect between two others. One sharp neighbour says nothing."""
    return _at_most((before + after) / 2, np.minimum(length(before), length(after)))


def _at_most(vectors: Floats, size: Floats | float) -> Floats:
    shortened: Floats = vectors * np.minimum(1, size / (length(vectors) + 1e-30))[..., None]
    return shortened
