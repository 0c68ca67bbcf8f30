"""When each foot is planted, and how far it slides then. L counts legs.

Speed alone cannot tell: a foot that skates is planted and moves. Nor can height: a walker's
swinging foot passes a centimetre above the floor. So a low foot is planted if it is the one
that bears the body, if it moves along with that one, or if it never lifts while it moves.
"""

from dataclasses import dataclass, replace

import numpy as np

from . import feet, series
from .arrays import Bools, Floats, frozen, length, runs
from .clip import Clip
from .paths import path
from .roles import Limb, Roles

# For an adult; `Contacts.scale` fits them to the character.
LOW_M = 0.05
STILL_M_S = 0.3
RISING_M_S = 0.45
DRAGGED_M = 0.008
SLOWEST_BELT_M_S = 0.08

FASTEST_DRAG_M_S = 1.3
SKIMMING_M_S = 1.0
SKIMMING_S = 0.15
DRAGGED_S = 0.25
SMOOTHING_S = 0.05
SHORTEST_CONTACT_S = 0.06

_NO_BELT = frozen(np.zeros(3))


@dataclass(frozen=True, eq=False)
class Contacts:
    legs: tuple[Limb, ...]
    scale: float
    """The character's size over an adult's."""
    floor_m: float
    """Where the floor should be."""
    ground_m: float
    """The height of a standing foot's lowest joint: a sole above `floor_m` in a sound clip."""
    terrain_m: Floats
    """(F,) the ground's height along the way: over stairs, or a capture's tilted floor."""
    belt: Floats
    """(3,) m/s: how the ground moves under an in-place cycle. Zero for any other clip."""
    planted: Bools
    """(F, L)."""
    heights: Floats
    """(F, L) metres by which each foot is lifted from where it stands."""
    points: Floats
    """(F, L, 3) each foot's lowest point in world space: the ankle, the ball or the toe's tip."""
    slide: Floats
    """(F, L, 3) m/s over the ground since the frame before; zero unless planted in both.

    This is the velocity of the part of the foot that moves least, so a roll or a pivot is none.
    """
    is_gait: bool = False
    """The feet take turns to be carried one way while planted: on a belt, or by a wrong travel."""

    @property
    def in_place(self) -> bool:
        return bool(self.belt.any())

    def stances(self, leg: int) -> list[tuple[int, int]]:
        """The (start, stop) of each contact of one leg, with `stop` excluded."""
        return runs(self.planted[:, leg])


def find_contacts(clip: Clip, roles: Roles, floor_m: float | None = None) -> Contacts:
    """Contacts of all of `roles.legs`, which may be none. `floor_m` replaces the guess."""
    scale = feet.body_scale(clip, roles)
    frames, count = len(clip), len(roles.legs)
    none, zeros = np.zeros((frames, count), dtype=bool), np.zeros((frames, count, 3))
    if not count:
        level = floor_m or 0.0
        flat = np.full(frames, level)
        return Contacts((), scale, level, level, flat, _NO_BELT, none, zeros[..., 0], zeros, zeros)
    soles = [feet.foot_points(clip, leg) for leg in roles.legs]
    points = np.stack([_lowest(sole) for sole in soles], axis=1)
    lowest = points[..., 2].min(axis=1)
    if floor_m is None:
        floor_m = feet.expected_floor_m(clip, roles, lowest, scale)
    sole_m = feet.sole_m(clip.skeleton, roles, scale) or 0.0
    ground_m = feet.ground_m(lowest, floor_m + sole_m, scale)
    terrain = _terrain(clip, roles, lowest, ground_m, scale)
    lifts = [_lifts(sole[..., 2] - terrain[:, None], scale) for sole in soles]
    heights = np.stack([lift.min(axis=1) for lift in lifts], axis=1)
    low = heights < LOW_M * scale
    found = Contacts(
        roles.legs, scale, floor_m, ground_m, terrain, _NO_BELT, low, heights, points, zeros
    )
    if frames < 2:
        return found
    steps = _Steps.of(clip, soles, lifts, scale)
    drift = _drift(steps)
    held = _held(steps, drift, clip.fps)
    carrying = _carrying(steps, held, drift)
    belt = carrying if _stays(clip, roles, carrying, scale) else _NO_BELT
    planted = none.copy()
    planted[:-1] |= held
    planted[1:] |= held
    found = replace(found, belt=belt, planted=planted, is_gait=bool(carrying.any()))
    return _with_slide(found, steps, held)


def remeasure(clip: Clip, contacts: Contacts) -> Contacts:
    """The slide of an edit of a clip, over the contacts and the belt of the clip as it was."""
    if len(clip) < 2 or not contacts.legs:
        return contacts
    soles = [feet.foot_points(clip, leg) for leg in contacts.legs]
    lifts = [_lifts(sole[..., 2] - contacts.terrain_m[:, None], contacts.scale) for sole in soles]
    held = contacts.planted[1:] & contacts.planted[:-1]
    return _with_slide(contacts, _Steps.of(clip, soles, lifts, contacts.scale), held)


def slid_m(clip: Clip, contacts: Contacts) -> float:
    """The distance that all planted feet slide in the whole clip."""
    return float(length(contacts.slide[1:]).sum(axis=1) @ np.diff(clip.times))


@dataclass(frozen=True, eq=False)
class _Steps:
    """The feet from each frame to the next: N is F - 1, and P counts a foot's points."""

    velocities: list[Floats]
    """For each leg (N, P, 3)."""
    touching: list[Bools]
    """For each leg (N, P): the points that are about as low as its lowest."""
    heights: Floats
    """(N, L), the higher of the two frames."""
    low: Bools
    """(N, L): near the ground, and neither landing nor taking off."""
    scale: float

    @classmethod
    def of(cls, clip: Clip, soles: list[Floats], lifts: list[Floats], scale: float) -> "_Steps":
        seconds = np.diff(clip.times)[:, None, None]
        width = int(SMOOTHING_S * clip.fps) | 1
        velocities = [series.box(np.diff(sole, axis=0) / seconds, width) for sole in soles]
        raised = [np.maximum(lift[1:], lift[:-1]) for lift in lifts]
        heights = np.stack([lift.min(axis=1) for lift in raised], axis=1)
        touching = [lift < lift.min(axis=1, keepdims=True) + 0.03 * scale for lift in raised]
        rising = [
            np.where(near, np.abs(velocity[..., 2]), np.inf).min(axis=1)
            for velocity, near in zip(velocities, touching, strict=True)
        ]
        low = (heights < LOW_M * scale) & (np.stack(rising, axis=1) < RISING_M_S * scale)
        return cls(velocities, touching, heights, low, scale)

    def over(self, ground: Floats) -> Floats:
        """(N, L, 3) level velocity of each foot's stillest part, over a ground that moves."""
        pairs = zip(self.velocities, self.touching, strict=True)
        return np.stack([_stillest((v - ground) * (1, 1, 0), near) for v, near in pairs], axis=1)


def _lowest(sole: Floats) -> Floats:
    return sole[np.arange(len(sole)), sole[..., 2].argmin(axis=1)]


def _terrain(clip: Clip, roles: Roles, lowest: Floats, ground_m: float, scale: float) -> Floats:
    """(F,) heights through the levels at which a travelling character's lowest foot rests."""
    flat = np.full(len(clip), ground_m)
    if length(np.ptp(path(clip, roles.pelvis)[:, :2], axis=0)) < scale:
        return flat
    if not (rests := runs(feet.resting(clip, lowest, scale))):
        return flat
    ends = [end for start, stop in rests for end in (start, stop - 1)]
    levels = np.repeat([np.median(lowest[start:stop]) for start, stop in rests], 2)
    terrain: Floats = np.interp(np.arange(len(clip)), ends, levels)
    return terrain


def _lifts(heights: Floats, scale: float) -> Floats:
    """(F, P) heights of a foot's points, each above its own height when the foot is down."""
    down = np.abs(heights.min(axis=1)) < LOW_M * scale
    if not down.any():
        return heights
    lifts: Floats = heights - np.quantile(heights[down], 0.25, axis=0)
    return lifts


def _stillest(velocities: Floats, touching: Bools) -> Floats:
    """(N, 3) the least velocity between a foot's slowest point and any other that touches."""
    rows = np.arange(len(velocities))
    slowest = velocities[rows, np.where(touching, length(velocities), np.inf).argmin(axis=1)]
    spans = np.where(touching[..., None], velocities - slowest[:, None], 0.0)
    along = -np.einsum("npi,ni->np", spans, slowest) / np.maximum(length(spans) ** 2, 1e-18)
    options = slowest[:, None] + np.clip(along, 0, 1)[..., None] * spans
    best: Floats = options[rows, length(options).argmin(axis=1)]
    return best


def _drift(steps: _Steps) -> Floats:
    """(3,) the usual velocity of the feet that are lowest: of the belt, if there is one."""
    bearing = steps.low & (steps.heights < steps.heights.min(axis=1)[:, None] + 0.004 * steps.scale)
    if not bearing.any():
        return _NO_BELT
    drift: Floats = np.median(steps.over(np.zeros(3))[bearing], axis=0)
    # The part of a rolling foot that is stillest on a belt is not the one stillest in the world.
    return drift + np.median(steps.over(drift)[bearing], axis=0)


def _held(steps: _Steps, drift: Floats, fps: float) -> Bools:
    """(N, L) whether each foot stays planted from one frame to the next."""
    velocities = steps.over(drift)
    speeds = length(velocities)
    rows = np.arange(len(speeds))
    # Of two low feet, the one that bears the body is the slower, unless it is well above the other.
    cost = speeds / STILL_M_S + steps.heights / (0.4 * LOW_M)
    bearing = velocities[rows, np.where(steps.low, cost, np.inf).argmin(axis=1)]
    allowed = STILL_M_S * steps.scale + 0.35 * float(length(drift))
    apart = np.minimum(length(velocities - bearing[:, None]), speeds)
    held: Bools = steps.low & (apart < allowed)
    shortest = max(1, int(SHORTEST_CONTACT_S * fps))
    # On a belt, a foot that is on its way back is a low swing, however little it lifts.
    swinging = (velocities + drift) @ drift < -((SLOWEST_BELT_M_S * steps.scale) ** 2)
    slow = speeds < FASTEST_DRAG_M_S * steps.scale
    is_belt = length(drift) > SLOWEST_BELT_M_S * steps.scale
    for leg in range(held.shape[1]):
        dragged = _dragged(steps.heights[:, leg] / steps.scale, slow[:, leg], held[:, leg], fps)
        own = held[:, leg] | (dragged & ~(is_belt & swinging[:, leg]))
        own = _trimmed(series.bridged(own, shortest - 1), velocities[:, leg] / steps.scale, fps)
        held[:, leg] = series.without_short(own, shortest)
    return held


def _trimmed(held: Bools, velocities: Floats, fps: float) -> Bools:
    """(N,) `held` without the ends of a contact in which the foot still skims in or out."""
    kept, longest = held.copy(), round(SKIMMING_S * fps)
    for start, stop in runs(held):
        own = velocities[start:stop]
        calm = np.flatnonzero(length(own - np.median(own, axis=0)) < SKIMMING_M_S)
        if len(calm) >= 2:
            kept[start : start + min(calm[0], longest)] = False
            kept[max(start + calm[-1] + 1, stop - longest) : stop] = False
    return kept


def _dragged(heights: Floats, slow: Bools, held: Bools, fps: float) -> Bools:
    """(N,) where a foot that is not `held` stays at the height of its contacts all the same."""
    level = float(np.median(heights[held])) if held.any() else 0.0
    dragged = np.zeros_like(held)
    for start, stop in runs(~held):
        beside = [heights[i] for i in (start - 1, stop) if 0 <= i < len(heights)]
        top = max(level, min(max(beside, default=0.0), level + DRAGGED_M)) + DRAGGED_M
        flat = heights[start:stop] < top
        # Part of a step counts only if it is too long and too slow for a swing that skims.
        lasting = series.without_short(flat & slow[start:stop], round(DRAGGED_S * fps))
        dragged[start:stop] = (flat.all() and slow[start:stop].mean() > 0.5) or lasting
    return dragged


def _carrying(steps: _Steps, held: Bools, drift: Floats) -> Floats:
    """(3,) the velocity at which feet that take turns are carried while planted, or zero."""
    if not held.any() or length(drift) < SLOWEST_BELT_M_S * steps.scale:
        return _NO_BELT
    velocities = steps.over(drift) + drift
    forward = held & (velocities @ drift > 0.3 * drift @ drift)
    lifts = np.ptp(steps.heights, axis=0) > 2 * DRAGGED_M * steps.scale
    returns = (~held & (steps.over(_NO_BELT) @ drift < 0)).any(axis=0)
    # Each foot that takes a real part must be carried the same way, as it is not in a turn.
    share = np.where(held, velocities @ drift, 0.0).sum(axis=0) / (drift @ drift)
    counts = held.sum(axis=0)
    agree = np.all((share > 0.2 * counts) | (counts < 0.25 * counts.max()))
    if (
        not agree
        or forward.sum() < 0.6 * held.sum()
        or (lifts & returns).sum() < min(2, len(counts))
    ):
        return _NO_BELT
    velocity: Floats = np.median(velocities[forward], axis=0)
    return velocity


def _stays(clip: Clip, roles: Roles, belt: Floats, scale: float) -> bool:
    """Whether the body ends about where it starts, for all the way that its feet are carried."""
    pelvis = path(clip, roles.pelvis)[:, :2]
    return bool(length(pelvis[-1] - pelvis[0]) < 0.06 * scale + 0.02 * length(belt) * clip.duration)


def _with_slide(contacts: Contacts, steps: _Steps, held: Bools) -> Contacts:
    slide = np.zeros_like(contacts.points)
    slide[1:] = np.where(held[..., None], steps.over(contacts.belt), 0.0)
    return replace(contacts, slide=slide)
