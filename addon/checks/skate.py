"""`foot_skate`: planted feet that slide. L counts legs.

Animators let one foot shuffle into a stance all the time, and it reads as a step. What reads as
ice is a body that glides on all its planted feet, or a gait whose feet and travel disagree.
The first is a warning and the others fail.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..motion import quat, series
from ..motion.arrays import Bools, Floats, length, runs, unit
from ..motion.contacts import slid_m
from ..motion.paths import path
from . import floor
from .findings import Finding, Status
from .subject import Case, Subject, when, worst_of

FLIGHT_S = 0.25
"""A glide goes on across a gap this long between two contacts."""
GLIDE_S = 0.25
BRISK_M_S = 0.45
SHORTEST_STANCE_S = 0.22
UNEVEN_ON_TWO_LEGS, UNEVEN_ON_MORE = 1.75, 2.3
"""How many times faster or slower than the other feet a whole stance may be."""
SHUFFLE_LIMITS = 1.5
SLIDING = ("slide", "sliding", "skat", "skid", "dash", "dodg", "evade", "knock", "moonwalk", "surf")
"""The starts of words in the names of clips that slide on purpose."""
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
        found = []
        for start, stop in runs(sliding):
            own = speeds[start:stop][known[start:stop]]
            if own.sum() <= self.limit_m:
                continue
            fast = series.box(own, max(1, round(_STEADY_S * fps))) > self.least_m
            if own[fast].sum() > self.limit_m:
                found.append((start, stop))
        return found


def foot_skate(subject: Subject, limit_m_s: float = 0.2, limit_cm: float = 10.0) -> Finding:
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
    if subject.named(SLIDING):
        cases = [replace(case, status="warn") for case in cases]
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
    way = unit(moves.sum(axis=1))
    standing = held.any(axis=1)
    shared = np.where(held, quat.dot(moves, way[:, None]), np.inf).min(axis=1)
    shared = np.where(standing, np.maximum(shared, 0.0), 0.0)
    pelvis = path(subject.clip, subject.roles.pelvis) * (1, 1, 0)
    goes = np.diff(pelvis, axis=0, prepend=pelvis[:1])
    walks = _walks(subject)
    for start, stop in slides.stretches(shared, standing, FLIGHT_S):
        span = slice(start, stop)
        glide = (way[span] * shared[span, None]).sum(axis=0)
        metres = max(float(length(glide)), float(shared[span].sum()) / 2)
        # Only a slide that takes the body with it is a glide, not one of the feet under the body.
        along = np.minimum(quat.dot(goes[span], way[span]), shared[span]).sum()
        carried = along > max(0.7 * shared[span].sum(), slides.limit_m)
        # A blow shifts the whole body for a moment, and nobody sees ice in that.
        lasting = stop - start >= GLIDE_S * subject.clip.fps or metres > 2 * slides.limit_m
        if metres > slides.limit_m and ((carried and lasting) or walks):
            leg = int((length(moves[span]).sum(axis=0) * held[start]).argmax())
            said = (
                ", and the character glides as if on ice. Match the root's travel to the steps,"
                " or run loop-fix --lock-feet"
            )
            yield slides.case(leg, start, stop, metres, said)


def _off_belt(slides: _Slides) -> Iterator[Case]:
    """Stances of an in-place cycle that, taken as a whole, leave the belt's line or its speed.

    Within a stance, keys that ease in and out make the speed swing widely in good work too.
    """
    contacts, fps, held = slides.subject.contacts, slides.subject.clip.fps, slides.held
    speed, way = float(length(contacts.belt)), unit(contacts.belt)
    # Steps that turn or shift the character on the spot look like a slow belt, and are none.
    is_brisk = speed > BRISK_M_S * contacts.scale and not slides.subject.named(("turn",))
    shows_clearly = is_brisk and held.shape[1] <= 4  # nobody can follow one leg of eight
    paces = slides.moves @ way + speed / fps
    uneven = UNEVEN_ON_TWO_LEGS if held.shape[1] <= 2 else UNEVEN_ON_MORE
    for leg in range(held.shape[1]):
        others = held & (np.arange(held.shape[1]) != leg)
        pace = (
            float(paces[others].mean()) if others.sum() >= SHORTEST_STANCE_S * fps else speed / fps
        )
        for start, stop in runs(held[:, leg]):
            net = slides.moves[start:stop, leg].sum(axis=0)
            went, due = float(paces[start:stop, leg].sum()), pace * (stop - start)
            aside = float(length(net - (net @ way) * way))
            ratio = max(went, due) / max(min(went, due), 1e-9)
            lasting = stop - start >= SHORTEST_STANCE_S * fps
            off_pace = lasting and ratio > uneven and abs(went - due) > slides.limit_m
            off_line = aside > 0.75 * slides.limit_m + 0.05 * speed * (stop - start) / fps
            shows = lasting and ratio > uneven**0.5 and abs(went - due) > 2 * slides.limit_m
            if off_pace or off_line or shows:
                said = (
                    f" against the other steps, which move at {pace * fps:.2f} m/s. Give every"
                    " planted foot the same speed, or run loop-fix --lock-feet"
                )
                case = slides.case(leg, start, stop, float(np.hypot(went - due, aside)), said)
                yield (
                    case
                    if (off_pace or off_line) and shows_clearly
                    else replace(case, status="warn")
                )


def _shuffles(slides: _Slides) -> Iterator[Case]:
    """Slides of one foot. Where a performer's feet were captured, none is an animator's choice."""
    captured = slides.subject.clip.source.format == "bvh"
    status: Status = "fail" if captured or _walks(slides.subject) else "warn"
    for leg in range(slides.held.shape[1]):
        speeds = length(slides.moves[:, leg])
        for start, stop in slides.stretches(speeds, slides.held[:, leg], 0.0):
            metres = float(length(np.cumsum(slides.moves[start:stop, leg], axis=0)).max())
            if metres > SHUFFLE_LIMITS * slides.limit_m:
                said = " without lifting. Lift it into a step, or key it in place"
                yield replace(slides.case(leg, start, stop, metres, said), status=status)


def _walks(subject: Subject) -> bool:
    """Whether the character is going somewhere, and does not just lunge and come back."""
    pelvis = path(subject.clip, subject.roles.pelvis)[:, :2]
    way = length(pelvis[-1] - pelvis[0]) + length(np.ptp(pelvis, axis=0)) / 2
    steps = subject.contacts.is_gait and floor.upright(subject).mean() > 0.9
    return not subject.contacts.in_place and bool(steps or way > 1.5 * subject.scale)


def _covers(fault: Case, other: Case) -> bool:
    same = fault.place.bone == other.place.bone
    return same and fault.place.first <= other.place.last and other.place.first <= fault.place.last
