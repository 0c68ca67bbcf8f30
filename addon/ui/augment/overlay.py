"""The ghosts in the viewport, and their frames on the Timeline."""

import numpy as np

from ...motion.arrays import Floats, runs
from .. import colours, drawing, timeline
from .ghosts import Ghosts

_LINE_PX = 15


def draw(ghosts: Ghosts, time_s: float, in_a_row: bool) -> None:
    for ghost, drawn in enumerate(ghosts.draws):
        shift = ghosts.shift(ghost, time_s) if in_a_row else np.zeros(3)
        matrices = ghosts.pose(ghost, time_s)[1].copy()
        matrices[:, :3, 3] += shift
        is_dropped = drawn.dropped[ghosts.frame_at(ghost, time_s)]
        colour = colours.SERIES[ghost]
        drawing.figure(ghosts.figure, matrices, colours.BAD if is_dropped else colour)
        path = drawn.root_path(ghosts.pivot) + shift
        drawing.path(path, colours.faded(colour, 0.6), 1.5)
        drawing.points(path[drawn.dropped], colours.BAD, 5)


def draw_captions(ghosts: Ghosts, time_s: float, in_a_row: bool) -> None:
    clip = ghosts.sample.clip
    tops = [_top(ghosts, ghost, time_s) for ghost in range(len(ghosts.draws))]
    for ghost, drawn in enumerate(ghosts.draws):
        words = drawn.captions or ["unchanged"]
        title = f"#{drawn.index}"
        if time_s > clip.times[0] + (len(drawn) - 0.5) / clip.fps:
            title += " (ended)"
        elif drawn.dropped[ghosts.frame_at(ghost, time_s)]:
            title += " (dropped frame)"
        colour = colours.SERIES[ghost]
        if in_a_row:
            drawing.label(
                tops[ghost] + ghosts.shift(ghost, time_s), "\n".join([title, *words]), colour
            )
        else:
            # Ghosts in one place would print over each other, so each has a line of its own.
            at = np.append(tops[ghost][:2], max(top[2] for top in tops))
            rise_px = 8 + _LINE_PX * (len(tops) - 1 - ghost)
            drawing.label(at, f"{title}: {', '.join(words)}", colour, rise_px)


def draw_timeline(ghosts: Ghosts) -> None:
    clip, draws = ghosts.sample.clip, ghosts.draws
    for ghost, drawn in enumerate(draws):
        row, colour = len(draws) - 1 - ghost, colours.SERIES[ghost]
        spans = np.array([(0, len(drawn)), *runs(drawn.dropped)])
        spans_s = clip.times[0] + (spans - 0.5) / clip.fps
        timeline.bars(spans_s[:1], row, colours.faded(colour, 0.6))
        timeline.bars(spans_s[1:], row, colours.BAD)
        timeline.label(spans_s[0, 1], row, f"#{drawn.index}", colour)


def _top(ghosts: Ghosts, ghost: int, time_s: float) -> Floats:
    """(3,) over the ghost's pelvis, at the height of its highest bone."""
    matrices = ghosts.pose(ghost, time_s)[1]
    _, heads, tails = drawing.bone_segments(ghosts.figure, matrices)
    pelvis = matrices[ghosts.sample.rig.joints[0], :3, 3]
    return np.append(pelvis[:2], np.concatenate([heads, tails, [pelvis]])[:, 2].max())
