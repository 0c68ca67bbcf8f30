"""Keys that are missing or repeated at the end of a cycle."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..motion import kinematics, quat
from ..motion.arrays import Floats, length
from ..motion.clip import Clip
from .offsets import TURNS, VECTORS, Space


def with_closing_key(clip: Clip) -> Clip:
    """The clip with its first pose one frame after its last.

    A channel that could not get there in a frame carries on as it was going, and keeps a gap.
    """

    def key(values: Floats, space: Space) -> Floats:
        steps = space.minus(np.roll(values, -1, axis=0), values)
        sizes = length(steps)
        near = sizes[-1] <= 2 * sizes[:-1].max(axis=0)
        return np.where(near[..., None], values[0], space.plus(values[-1], steps[-2]))

    return _extended(clip, key)


def with_first_key_again(clip: Clip) -> Clip:
    return _extended(clip, lambda values, _: values[0])


def with_one_more_key(clip: Clip) -> Clip:
    """The clip with its motion carried on for one frame."""
    share = 1 / clip.fps / float(clip.times[-1] - clip.times[-2])
    return _extended(clip, lambda v, space: space.plus(v[-1], share * space.minus(v[-1], v[-2])))


def stops_a_frame_short(clip: Clip) -> bool:
    """Whether the wrap looks like one more frame of the motion: its size, way and joints."""
    if len(clip) < 6:
        return False
    steps = TURNS.minus(np.roll(clip.rotations, -1, axis=0), clip.rotations)
    first, last, wrap = steps[0], steps[-2], steps[-1]
    usual = np.hypot(length(first), length(last)) / np.sqrt(2)
    moving = usual > max(0.1 * usual.max(), 1e-3)
    if not moving.any():
        return False
    size, expected = np.linalg.norm(wrap), first + last
    along = (wrap * expected).sum() / (size * np.linalg.norm(expected) + 1e-12)
    shared = np.mean((length(wrap) > 0.25 * usual)[moving])
    return bool(along > 0.35 and 0.55 < size / np.linalg.norm(usual) < 1.7 and shared > 0.3)


def _extended(clip: Clip, key: Callable[[Floats, Space], Floats]) -> Clip:
    def longer(values: Floats, space: Space = VECTORS) -> Floats:
        return np.concatenate([values, key(values, space)[None]])

    rotations = longer(clip.rotations, TURNS)
    rotations[-1] = quat.align(rotations[-1], rotations[-2])
    return replace(
        clip,
        times=np.append(clip.times, clip.times[-1] + 1 / clip.fps),
        translations=longer(clip.translations),
        rotations=rotations,
        scales=longer(clip.scales),
        shape_weights=longer(clip.shape_weights[..., None])[..., 0],
    )


def mend_last_key(clip: Clip, pelvis: int) -> tuple[Clip, str]:
    """The clip without the usual slips in closing a cycle, and what was done, if anything."""
    if len(clip) < 6:
        return clip, ""
    steps = TURNS.minus(np.roll(clip.rotations, -1, axis=0), clip.rotations)
    first, before, last, wrap = (float(np.linalg.norm(steps[key])) for key in (0, -3, -2, -1))
    hips = kinematics.world_positions(clip)[:, pelvis]
    moves = length(np.diff(hips, axis=0))
    if moves[-1] > 4 * moves[:-1].max() > 0 and length(hips[-1] - hips[0]) < 0.05 * moves[-1]:
        return clip.take(slice(-1)), "dropped the last key, which jumped back to the start"
    if last >= 0.05 * before or moves[-1] > 0.05 * moves[-2] + 1e-6:
        return clip, ""
    if wrap < 0.05 * min(first, before):
        return clip.take(slice(-1)), "dropped the last key, which repeated the closing key"
    # An exporter that samples one frame past the last key leaves a stall, and then a double step.
    if 0.75 < wrap / (first + before) < 1.3 and length(hips[-1] - hips[0]) < 4 * moves.max() + 1e-6:
        halfway = _extended(
            clip.take(slice(-1)), lambda v, space: space.plus(v[-1], space.minus(v[0], v[-1]) / 2)
        )
        return halfway, "moved on the last key, which repeated the one before it"
    return clip, ""
