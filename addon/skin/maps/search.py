"""Choosing among first guesses: many are refined a little, a few further, and one to the end."""

from __future__ import annotations

from dataclasses import dataclass

from ...progress import Progress, part
from . import starts
from .patches import Matches
from .refine import Level, disagreement, misfit, zoom_out

GUESSES = 12
FINALISTS = 4
LEAST_SQUARES_LANDMARKS = 18
_HEAT_SAMPLES, _FINAL_SAMPLES = 300, 600
_HEAT_STEPS = [(6, 0.1), (8, 0.1), (10, 0.1), (12, 0.1)]
_FINAL_STEPS = [(12, 0.1), (14, 0.07), (16, 0.07), (18, 0.07), (21, 0.07), (24, 0.05), (28, 0.05)]
_LAST_STEPS = [(k, 0.05) for k in range(26, 51, 4)]
_SAME_MAP, _OTHER_MAP = 0.04, 0.12


@dataclass(frozen=True, eq=False)
class Choice:
    """The best map, and the best that is quite unlike it, with the ratio of their misfits."""

    matches: Matches
    rival: Matches | None = None
    lead: float | None = None


def search(full: Level, progress: Progress, hunch: Matches | None = None) -> Choice:
    """The best map that agrees with any landmarks. A `hunch` goes straight to the final."""
    heat, final = full.coarser(_HEAT_SAMPLES), full.coarser(_FINAL_SAMPLES)
    ranked = _rank(heat, _guesses(full, heat), _HEAT_STEPS, part(progress, 0, 0.5))
    finalists: list[Matches] = []
    for _, guess in ranked:
        if all(_apart(heat, guess, other) > _SAME_MAP for other in finalists):
            finalists.append(guess)
    # The best of the quite different maps always goes on, or there would be no lead to tell.
    rivals = [guess for guess in finalists if _apart(heat, guess, finalists[0]) > 2 * _OTHER_MAP]
    finalists = list(dict.fromkeys(finalists[:FINALISTS] + rivals[:1]))
    adopted = [final.adopt(guess) for guess in finalists]
    if hunch is not None:
        adopted.append(final.restrict(full, hunch))
    (least, best), *others = _rank(final, adopted, _FINAL_STEPS, part(progress, 0.5, 0.9))
    matches = zoom_out(full, full.adopt(best), _LAST_STEPS)
    for score, other in others:
        if _apart(final, best, other) > _OTHER_MAP:
            return Choice(matches, full.adopt(other), score / least)
    return Choice(matches)


def improve(full: Level, matches: Matches) -> Choice:
    """Refine a map that is roughly right already."""
    return Choice(zoom_out(full, matches, _FINAL_STEPS[1::2] + _LAST_STEPS))


def _guesses(full: Level, heat: Level) -> list[Matches]:
    source, target = heat.source, heat.target
    anchors, placements = starts.anchor_guesses(full.source, full.target, full.landmarks, GUESSES)
    to_anchors = full.source.distances[: len(source), anchors]
    guesses = [
        starts.from_anchors(source, target, to_anchors, full.target.distances[: len(target), tips])
        for tips in placements
    ]
    if len(heat.landmarks.source) >= LEAST_SQUARES_LANDMARKS:
        guesses.append(starts.from_least_squares(source, target, heat.landmarks))
    return guesses + starts.from_placement(source, target)


def _rank(
    level: Level, guesses: list[Matches], steps: list[tuple[int, float]], progress: Progress
) -> list[tuple[float, Matches]]:
    scored = []
    for done, guess in enumerate(guesses):
        progress(done / len(guesses), "Weighing candidate maps")
        refined = zoom_out(level, guess, steps)
        scored.append((misfit(level, refined), refined))
    return sorted(scored, key=lambda entry: entry[0])


def _apart(level: Level, one: Matches, other: Matches) -> float:
    return float(level.target.areas @ disagreement(level, one, other))
