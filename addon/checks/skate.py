"""`foot_skate`: planted feet that slide. L counts legs.

Animators let one foot shuffle into a stance all the time, and it reads as a step. What reads as
ice is a body that glides on all its planted feet, or a gait whose feet and travel disagree.
The first is a warning and the others fail.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..motion import kinematics, quat, series
from ..motion.arrays import Bools, Floats, length, runs, unit
from ..motion.contacts import slid_m
from . import floor
from .findings import Finding, Status
from .subject import Case, Subject, when, worst_of

FLIGHT_S = 0.25
"""A glide goes on across a gap this long between two contacts."""
BELT_SHARE = 0.35
"""By how much of the belt's speed a whole stance may be slower or faster."""
SHUFFLE_LIMITS = 2.0
_STEADY_S = 0.15


@dataclass(frozen=True, eq=False)
class _Slides:
    subject: Subject
    moves: Floats
    """(F, L, 3) metres since the frame before."""
    held: Bools
    """(F, L) planted since the frame before, under a body that stands."""
    least_m: float
    """The shortest move in one frame that is a slide."""
    limit_m: float

    def case(self, leg: int, start: int, stop: int, metres: float, said: str) -> Case:
        place = self.subject.place(
            self.subject.contacts.legs[leg].end, max(start - 1, 0), stop - 1, 100 * metres
        )
        message = f"{place.bone} slides {place.value:.0f} cm {when(place)}{said}"
        return Case(place, 100 * self.limit_m, "cm", message)

    def stretches(self, speeds: Floats, known: Bools, gap_s: float) -> list[tuple[int, int]]:
        """Where `speeds` (F,), in metres a frame, passes the limit, with its slower edges."""
        fps = self.subject.clip.fps
        sliding = series.bridged(speeds > self.least_m / 2, int(0.03 * fps))
        for start, stop in runs(~known):
            if start and stop < len(known) and stop - start <= gap_s * fps:
                sliding[start:stop] = sliding[start - 1] and sliding[stop]
        width = max(1, round(_STEADY_S * fps))
        return [
            (start, stop)
            for start, stop in runs(sliding)
            if length(self.moves[start:stop]).sum() > self.limit_m
            and series.box(speeds[start:stop][known[start:stop]], width).max() > self.least_m
        ]


def foot_skate(subject: Subject, limit_m_s: float = 0.2, limit_cm: float = 8.0) -> Finding:
    if reason := floor.off_the_floor(subject):
        return Finding("foot_skate", "skip", reason)
    clip, contacts = subject.clip, subject.contacts
    held = np.zeros_like(contacts.planted)
    held[1:] = contacts.planted[1:] & contacts.planted[:-1] & floor.upright(subject)[1:, None]
    if not held.any():
        reason = "the clip is one pose" if len(clip) < 2 else "the character never stands on a foot"
        return Finding("foot_skate", "skip", reason)
    seconds = np.diff(clip.times, prepend=clip.times[0])[:, None, None]
    least_m, limit_m = limit_m_s * subject.scale / clip.fps, limit_cm * subject.scale / 100
    slides = _Slides(subject, contacts.slide * seconds * held[..., None], held, least_m, limit_m)
    faults = [*_glides(slides), *(_off_belt(slides) if contacts.in_place else ())]
    shuffles = [] if contacts.in_place else list(_shuffles(slides))
    cases = faults + [case for case in shuffles if not any(_covers(f, case) for f in faults)]
    belt_m_s = float(length(contacts.belt))
    details = {
        "in_place": contacts.in_place,
        "belt_m_s": belt_m_s,
        "slid_cm": 100 * slid_m(clip, contacts),
    }
    said = f"in place: move the character at {belt_m_s:.2f} m/s to match its feet"
    message = said if contacts.in_place else "planted feet stay put"
    firm = Finding("foot_skate", "pass", message, None, 100 * limit_m, "cm", details=details)
    return worst_of("foot_skate", cases, firm)


def _glides(slides: _Slides) -> Iterator[Case]:
    """Stretches in which every planted foot slides the same way."""
    subject, moves, held = slides.subject, slides.moves, slides.held
    contacts = subject.contacts
    way = unit(moves.sum(axis=1))
    standing = held.any(axis=1)
    shared = np.where(held, quat.dot(moves, way[:, None]), np.inf).min(axis=1)
    shared = np.where(standing, np.maximum(shared, 0.0), 0.0)
    pelvis = kinematics.world_positions(subject.clip)[:, subject.roles.pelvis] * (1, 1, 0)
    goes = np.diff(pelvis, axis=0, prepend=pelvis[:1])
    walks = not contacts.in_place and (
        contacts.is_gait or length(np.ptp(pelvis, axis=0)) > subject.scale
    )
    for start, stop in slides.stretches(shared, standing, FLIGHT_S):
        span = slice(start, stop)
        glide = (way[span] * shared[span, None]).sum(axis=0)
        metres = max(float(length(glide)), float(shared[span].sum()) / 2)
        # Only a slide that takes the body with it is a glide, not one of the feet under the body.
        along = np.minimum(quat.dot(goes[span], way[span]), shared[span]).sum()
        carried = along > max(0.7 * shared[span].sum(), slides.limit_m)
        if metres > slides.limit_m and (carried or walks):
            leg = int(length(moves[span]).sum(axis=0).argmax())
            said = (
                ", and the character glides as if on ice. Match the root's travel to the steps,"
                " or run loop-fix --lock-feet"
            )
            yield slides.case(leg, start, stop, metres, said)


def _off_belt(slides: _Slides) -> Iterator[Case]:
    """Stances of an in-place cycle that, taken as a whole, leave the belt's line or its speed.

    Within a stance, keys that ease in and out make the speed swing widely in good work too.
    """
    contacts, fps = slides.subject.contacts, slides.subject.clip.fps
    speed, way = float(length(contacts.belt)), unit(contacts.belt)
    for leg in range(len(contacts.legs)):
        for start, stop in runs(slides.held[:, leg]):
            net = slides.moves[start:stop, leg].sum(axis=0)
            along, carried = float(net @ way), speed * (stop - start) / fps
            aside = float(length(net - along * way))
            excess = max(abs(along) - BELT_SHARE * carried, aside - 0.1 * carried)
            if length(net) > slides.limit_m and excess > slides.limit_m / 2:
                said = (
                    f" against the other steps, which move at {speed:.2f} m/s. Give every planted"
                    " foot the same speed, or run loop-fix --lock-feet"
                )
                status: Status = "fail" if excess > slides.limit_m else "warn"
                yield replace(
                    slides.case(leg, start, stop, float(length(net)), said), status=status
                )


def _shuffles(slides: _Slides) -> Iterator[Case]:
    for leg in range(slides.held.shape[1]):
        speeds = length(slides.moves[:, leg])
        for start, stop in slides.stretches(speeds, slides.held[:, leg], 0.0):
            metres = float(length(np.cumsum(slides.moves[start:stop, leg], axis=0)).max())
            if metres > SHUFFLE_LIMITS * slides.limit_m:
                said = " without lifting. Lift it into a step, or key it in place"
                yield replace(slides.case(leg, start, stop, metres, said), status="warn")


def _covers(fault: Case, other: Case) -> bool:
    same = fault.place.bone == other.place.bone
    return same and fault.place.first <= other.place.last and other.place.first <= fault.place.last
