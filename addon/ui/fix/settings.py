"""The Fix panel's settings, which are saved with the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from ...edit.clean_options import CleanOptions
from ...edit.loop_options import LoopFixOptions
from ..preview import redraw

# Label, tooltip and the checks that each button of the clean-up stands for.
REPAIRS = {
    "mend_spikes": ("Spikes", "Remove one-frame pops and teleports", ("spike",)),
    "mend_jitter": ("Jitter", "Smooth bones that tremble, without lag", ("jitter",)),
    "mend_rest_frame": ("Rest Frame", "Drop a T-pose that is stuck on the front", ("rest_frame",)),
    "mend_floor": ("Floor", "Put the feet on the floor", ("floating", "penetration")),
    "mend_keys": ("Keys", "Make quaternion signs continuous, and mend broken keys", ("keys",)),
}


def _switch(name: str, description: str, default: bool = False, update: Any = redraw) -> Any:
    return BoolProperty(
        name=name, description=description, default=default, options=set(), update=update
    )


def _repair(key: str) -> Any:
    return _switch(*REPAIRS[key][:2], default=True)


def _number(name: str, description: str, default: float, least: float, soft_max: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=least,
        soft_max=soft_max,
        precision=2,
        options=set(),
        update=redraw,
    )


def _frame(name: str, description: str, default: int) -> Any:
    return IntProperty(
        name=name, description=description, default=default, options=set(), update=redraw
    )


def _instead_of(other: str, own: str) -> Any:
    """The `update` of one of two previews, which share the viewport."""

    def update(chosen: Any, context: Context) -> None:
        if getattr(chosen, own) and getattr(chosen, other):
            setattr(chosen, other, False)
        redraw()

    return update


_LOOP_ONLY = _instead_of("show_clean_preview", "show_preview")
_CLEAN_ONLY = _instead_of("show_preview", "show_clean_preview")


class FixProperties(bpy.types.PropertyGroup):
    cycle: EnumProperty(
        name="Cycle",
        description="Which frames become the loop",
        items=(
            ("whole", "Whole", "The action is one cycle already", 0),
            ("find", "Find", "Search a long take for its best cycle", 1),
            ("range", "Range", "Use the frames that you give", 2),
        ),
        options=set(),
        update=redraw,
    )
    min_s: _number("Shortest (s)", "The shortest cycle to find", LoopFixOptions.min_s, 0.05, 10)
    max_s: _number("Longest (s)", "The longest cycle to find", LoopFixOptions.max_s, 0.05, 30)
    first: _frame("First", "The first frame of the cycle", 1)
    last: _frame("Last", "The frame at which the first pose comes round again", 31)
    lock_feet: _switch("Lock Feet", "Also take out the skate that the action came with")
    use_blend: _switch("Set Fade", "Choose how long the change fades. When off, it fits the gap")
    blend_s: _number("Fade (s)", "Seconds on each side of the seam that may change", 0.25, 0.01, 2)
    keep_first: _switch("Keep First Pose", "Keep the first pose, and change only the end")
    straight_deg: _number(
        "Straight (°)",
        "A smaller turn of the hips per cycle is closed as a gap, so the character walks straight",
        LoopFixOptions.straight_deg,
        0,
        45,
    )
    max_gap_deg: _number(
        "Max Gap (°)",
        "An action in which a body bone has a larger gap is no cycle",
        LoopFixOptions.max_gap_deg,
        0,
        180,
    )
    force: _switch("Force", "Close the seam even if the action is no cycle")
    show_preview: _switch(
        "Preview",
        "Play the loop in the viewport before (blue) and after (orange) the fix",
        update=_LOOP_ONLY,
    )

    mend_spikes: _repair("mend_spikes")
    mend_jitter: _repair("mend_jitter")
    mend_rest_frame: _repair("mend_rest_frame")
    mend_floor: _repair("mend_floor")
    mend_keys: _repair("mend_keys")
    clean_lock_feet: _switch("Lock Feet", "Stop planted feet from sliding")
    strict: _switch("Warnings Too", "Also mend what the checks only warn of")
    use_smooth: _switch("Smooth All", "Smooth every bone, whether or not it is found to jitter")
    smooth_hz: _number("Above (Hz)", "Motion faster than this is smoothed away", 8.0, 0.1, 30)
    show_clean_preview: _switch(
        "Preview",
        "Draw the pose at the playhead before (blue) and after (orange) the clean-up",
        update=_CLEAN_ONLY,
    )


def of(context: Context) -> Any:
    scene: Any = context.scene
    return scene.motionwright_fix


def loop_options(context: Context) -> LoopFixOptions:
    """With `frames` in the scene's numbering."""
    chosen = of(context)
    return LoopFixOptions(
        find=chosen.cycle == "find",
        min_s=round(chosen.min_s, 5),
        max_s=round(chosen.max_s, 5),
        frames=(chosen.first, chosen.last) if chosen.cycle == "range" else None,
        blend_s=round(chosen.blend_s, 5) if chosen.use_blend else None,
        keep_first=chosen.keep_first,
        straight_deg=round(chosen.straight_deg, 5),
        lock_feet=chosen.lock_feet,
        max_gap_deg=round(chosen.max_gap_deg, 5),
        force=chosen.force,
    )


def clean_options(context: Context) -> CleanOptions:
    chosen = of(context)
    return CleanOptions(
        tuple(check for key, row in REPAIRS.items() if getattr(chosen, key) for check in row[2]),
        chosen.strict,
        round(chosen.smooth_hz, 5) if chosen.use_smooth else None,
        chosen.clean_lock_feet,
    )
