"""Closing a seam: the smallest change is tried first, and a larger one only if that falls short."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..checks.findings import Finding
from ..checks.loop import check_loop
from ..checks.seam_velocity import NOTICEABLE_DEG
from ..motion.clip import Clip
from ..progress import Progress
from . import plant, seam
from .body import largest_change
from .curves import Domain
from .draft import Draft, without_drift
from .loop_options import LoopFixOptions
from .offsets import Fade

_MORE_SKATE = 1.03
_NO_SKATE_M = 2e-4
_UNDER_LIMIT = 0.8
# IK may turn a joint this many times as far as the offsets do, and so many degrees more.
_IK_TIMES = 1.5
_IK_FREE_DEG = 5.0


@dataclass(frozen=True, eq=False)
class Attempt:
    draft: Draft
    clip: Clip
    """Finished, with its travel and ends as the settings ask."""
    fade: Fade | None
    """None if the seam needed nothing."""
    findings: tuple[Finding, ...]
    slid_m: float


def failures(findings: Sequence[Finding]) -> list[str]:
    return [finding.check for finding in findings if finding.status == "fail"]


def best(draft: Draft, options: LoopFixOptions, progress: Progress, *, is_cut: bool) -> Attempt:
    """The first attempt that passes with no more skate, or else the nearest to that."""
    tried = []
    for attempt in _attempts(draft, options, is_cut):
        if not failures(attempt.findings) and attempt.slid_m <= _enough_m(draft):
            return attempt
        tried.append(attempt)
        progress(len(tried) / (len(tried) + 2), "Closing the seam")
    return min(tried, key=lambda attempt: (len(failures(attempt.findings)), attempt.slid_m))


def _attempts(draft: Draft, options: LoopFixOptions, is_cut: bool) -> Iterator[Attempt]:
    failed = failures(check_loop(draft.finish(draft.clip), draft.settings, draft.roles))
    if not failed and not is_cut and not options.lock_feet and seam.is_exact(draft.clip):
        yield _judged(draft, draft.clip, None)
    jerks = is_cut or "velocity_gap" in failed
    fades = _fades(draft, options)
    for fade in fades:
        yield _attempt(draft, options, fade, jerks, grip=0.0)
    if not options.blend_s and (steady := without_drift(draft)):
        yield _attempt(steady, options, fades[0], jerks, grip=0.0)
    for grip in (0.5, 1.0) if draft.roles.legs else ():
        yield _attempt(draft, options, fades[-1], jerks, grip)


def _fades(draft: Draft, options: LoopFixOptions) -> list[Fade]:
    sides = 1 if options.keep_first else 2
    longest_s = draft.clip.duration / sides
    if options.blend_s:
        lengths = [min(options.blend_s, longest_s)]
    else:
        unseen_s = seam.unseen_fade_s(draft.clip, draft.roles.pelvis) * 2 / sides
        lengths = [unseen_s, (unseen_s + longest_s) / 2, longest_s]
    return [Fade(0.0 if options.keep_first else fade_s, fade_s) for fade_s in lengths]


def _attempt(
    draft: Draft, options: LoopFixOptions, fade: Fade, jerks: bool, grip: float
) -> Attempt:
    """`grip` is the share of the source's own skate to take out inside the fade."""
    hard, times = draft.settings.vel_deg, draft.clip.times
    limit = None if hard is None else _UNDER_LIMIT * hard
    source = seam.mend_stray_ends(draft.clip, fade)
    clip = seam.close(source, fade, every_velocity=jerks, limit_deg=limit)

    turns = draft.trip.path.turns if draft.trip else np.zeros(len(times))
    free = fade.keys(times)
    free[[0, -1]] = not options.keep_first
    domain = Domain(times, free, cyclic=True, turn=float(turns[-1]))
    footing = plant.Footing(source, draft.contacts, draft.roles.pelvis, domain, fade, turns)
    if grip:
        clip = plant.plant(
            clip, footing, grip * plant.slides(draft.over_ground(source), draft.contacts)
        )
    elif largest_change(source, clip).position_cm > 0.01 * draft.contacts.scale:
        clip = _held(draft, clip, footing)
    used = None if seam.is_same(draft.clip, clip) else fade
    if options.lock_feet:
        everywhere = np.concatenate([free[:1], np.ones(len(times) - 2, dtype=bool), free[:1]])
        locking = replace(footing, source=clip, domain=replace(domain, free=everywhere))
        clip = plant.lock(locking, draft.over_ground)

    # IK can put a kink back. Smoothing it costs a little skate, so it is done only on demand.
    attempt = _judged(draft, clip, used)
    for bound in (limit, _UNDER_LIMIT * (NOTICEABLE_DEG if limit is None else limit)):
        if not failures(attempt.findings):
            break
        clip = seam.close(clip, fade, limit_deg=bound)
        attempt = _judged(draft, clip, fade)
    return attempt


def _judged(draft: Draft, clip: Clip, fade: Fade | None) -> Attempt:
    result = draft.finish(clip)
    findings = tuple(check_loop(result, draft.settings, draft.roles))
    return Attempt(draft, result, fade, findings, draft.slid_m(clip))


def _held(draft: Draft, closed: Clip, footing: plant.Footing) -> Clip:
    """With the feet held, unless that bends a leg far and a looser hold adds no skate either."""
    held = plant.plant(closed, footing)
    bound_deg = _IK_TIMES * largest_change(footing.source, closed).rotation_deg + _IK_FREE_DEG
    for hold in (0.5, 0.0):
        if largest_change(footing.source, held).rotation_deg <= bound_deg:
            break
        looser = plant.plant(closed, footing, hold=hold) if hold else closed
        if draft.slid_m(looser) <= _enough_m(draft):
            held = looser
    return held


def _enough_m(draft: Draft) -> float:
    """The most that feet may slide after a fix."""
    return _MORE_SKATE * draft.source_slid_m + _NO_SKATE_M * draft.contacts.scale
