"""Plays the frames around the seam over and over, as an engine joins them."""

import time
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Context

from .. import active, preview
from ..operators import Operator
from .state import SEAM

_AROUND_S = 0.5
_PAUSE_S = 0.35


@dataclass(frozen=True)
class _Playing:
    owner: object
    started: float
    scene: str
    frame: int
    subframe: float


_playing: _Playing | None = None


class PlaySeam(Operator):
    """Play the end of the action into its start, over and over. Click again to stop"""

    bl_idname = "motionwright.play_seam"
    bl_label = "Play Seam"
    bl_options = {"REGISTER"}

    @classmethod
    def lacking(cls, context: Context) -> str:
        return "" if _playing else active.lacking(context)

    def run(self, context: Any) -> None:
        global _playing
        if _playing:
            stop()
            return
        SEAM.now(context)
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        scene, owner = context.scene, active.key(context)[0]
        now = time.monotonic()
        _playing = _Playing(owner, now, scene.name, scene.frame_current, scene.frame_subframe)
        bpy.app.timers.register(_tick)


def is_playing() -> bool:
    return _playing is not None


def stop(*_: object) -> None:
    """Stop, and put the playhead back."""
    global _playing
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if _playing and (scene := bpy.data.scenes.get(_playing.scene)):
        scene.frame_set(_playing.frame, subframe=_playing.subframe)
    _playing = None
    preview.redraw()


def clip_time(elapsed_s: float, start_s: float, cycle_s: float) -> float:
    """Where in the clip the playhead is. The pause keeps the jump back from looking like a seam."""
    around = min(_AROUND_S, cycle_s / 2)
    into = min(elapsed_s % (2 * around + _PAUSE_S), 2 * around)
    return start_s + (into - around) % cycle_s if cycle_s else start_s


def _tick() -> float | None:
    context: Any = bpy.context
    screens = (window.screen for window in context.window_manager.windows)
    taken_over = any(screen.is_animation_playing for screen in screens)
    if not _playing or taken_over or active.key(context)[0] != _playing.owner:
        stop()
        return None
    if view := SEAM.get(context):
        clip, render = view.clip, context.scene.render
        cycle_s = clip.duration + view.is_open / clip.fps
        at_s = clip_time(time.monotonic() - _playing.started, float(clip.times[0]), cycle_s)
        frame = min(at_s, float(clip.times[-1])) * render.fps / render.fps_base
        context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    return 1 / 60
