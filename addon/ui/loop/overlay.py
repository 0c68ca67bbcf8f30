"""The seam in the viewport."""

from typing import Any

import numpy as np

from .. import colours, drawing
from .seam_view import SeamView


def draw(view: SeamView, shown: Any) -> None:
    skeleton = view.clip.skeleton
    if shown.show_ghosts:
        drawing.figure(skeleton, view.first, colours.faded(colours.BEFORE, 0.8), solid=0.4)
    if shown.show_gaps:
        # Only a gap that is over its limit is red; one that passes goes no further than yellow.
        fractions = np.where(view.severity > 1, 1.0, view.severity**2 / 2)
        drawing.figure(skeleton, view.last, colours.severity(fractions), solid=0.9)
    elif shown.show_ghosts:
        drawing.figure(skeleton, view.last, colours.faded(colours.AFTER, 0.8), solid=0.4)
    if shown.show_paths:
        for tips, colour in ((view.arriving, colours.AFTER), (view.leaving, colours.BEFORE)):
            for bone in range(tips.shape[1]):
                drawing.path(tips[:, bone], colour)
            drawing.points(tips.reshape(-1, 3), colour)
        jumps = np.stack([view.arriving[-1], view.leaving[0]], axis=1)
        drawing.lines(jumps, colours.BAD, width_px=4)


def draw_labels(view: SeamView, shown: Any) -> None:
    if shown.show_paths:
        for gap, tip in zip(view.worst, view.arriving[-1], strict=False):
            if gap.is_over:
                drawing.label(tip, f"{gap.name} {gap.text}", (1, 1, 1, 1), rise_px=12)
