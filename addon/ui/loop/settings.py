"""The Loop panel's settings, which are saved with the scene."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context

from ...checks.loop_settings import LOOP_CHECKS, LoopSettings
from .. import active
from ..preview import redraw

if TYPE_CHECKING:
    from ...motion.roles import Overrides

LABELS = {check: check.replace("_", " ").title() for check in LOOP_CHECKS}


def _limit(name: str, description: str, default: float, soft_max: float) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=default,
        min=0,
        soft_max=soft_max,
        precision=2,
        options=set(),
        update=redraw,
    )


def _switch(name: str, description: str, default: bool) -> Any:
    return BoolProperty(
        name=name, description=description, default=default, options=set(), update=redraw
    )


class LoopProperties(bpy.types.PropertyGroup):
    pose_deg: _limit(
        "Pose (°)",
        "Largest rotation between a bone's last and first key, in degrees",
        LoopSettings.pose_deg,
        45,
    )
    use_vel_limit: _switch(
        "Hard Velocity Limit",
        "Fail every change of velocity over the limit. When off, a seam fails only if it is also"
        " sharper than the rest of the clip",
        False,
    )
    vel_deg: _limit(
        "Velocity (°/f)",
        "Largest change of angular velocity at the seam, in degrees per frame at 30 fps",
        3.0,
        45,
    )
    drift_cm: _limit(
        "Drift (cm)",
        "Largest jump of the pelvis, or of any bone against its parent, in centimetres",
        LoopSettings.drift_cm,
        50,
    )
    scale_pct: _limit(
        "Scale (%)", "Largest change of a bone's scale, in per cent", LoopSettings.scale_pct, 100
    )
    shape_weight: _limit(
        "Shape Keys", "Largest change of a shape key's value", LoopSettings.shape_weight, 1
    )
    root_motion: _switch(
        "Root Motion",
        "The engine extracts root motion: judge the pose in the root's own heading",
        False,
    )
    ends: EnumProperty(
        name="Ends",
        description="How the player joins the last key to the first",
        items=(
            ("closed", "Closed", "The last key repeats the first, as game engines want", 0),
            ("open", "Open", "The last key is a frame before the first, as Blender plays it", 1),
        ),
        options=set(),
        update=redraw,
    )
    ignore: EnumProperty(
        name="Ignore",
        description="Checks that are turned off",
        items=[
            (check, label, f"Turn the {label.lower()} check off", 1 << bit)
            for bit, (check, label) in enumerate(LABELS.items())
        ],
        options={"ENUM_FLAG"},
        update=redraw,
    )
    pelvis: StringProperty(
        name="Pelvis",
        description="The bone whose drift is measured. Leave it empty to have it found",
        update=redraw,
    )
    root: StringProperty(
        name="Root",
        description="The bone that carries root motion. Leave it empty to have it found",
        update=redraw,
    )
    top: IntProperty(
        name="Bones Listed",
        description="How many of the worst bones to list",
        default=5,
        min=1,
        soft_max=20,
        options=set(),
        update=redraw,
    )
    show_overlay: _switch("Show Seam", "Draw the seam of the active action in the viewport", False)
    show_ghosts: _switch("Ghosts", "Draw the first pose in blue, behind the last", True)
    show_gaps: _switch(
        "Gaps", "Colour the last pose by each bone's gap: red is over the limit", True
    )
    show_paths: _switch(
        "Paths", "Draw the worst bones' paths into the seam (orange) and out of it (blue)", True
    )


def of(context: Context) -> Any:
    scene: Any = context.scene
    return scene.motionwright_loop


def loop_settings(context: Context) -> LoopSettings:
    """The panel's limits, for everything in the sidebar that judges a loop."""
    chosen = of(context)
    return LoopSettings(
        pose_deg=round(chosen.pose_deg, 5),
        vel_deg=round(chosen.vel_deg, 5) if chosen.use_vel_limit else None,
        drift_cm=round(chosen.drift_cm, 5),
        root_motion=chosen.root_motion,
        ends=chosen.ends,
        ignore=tuple(sorted(chosen.ignore)),
        scale_pct=round(chosen.scale_pct, 5),
        shape_weight=round(chosen.shape_weight, 5),
    )


def role_overrides(context: Context) -> "Overrides":
    """The chosen roles, of those bones that the active armature has."""
    obj: Any = active.armature(context)
    chosen = {role: getattr(of(context), role) for role in ("pelvis", "root")}
    return {role: (bone,) for role, bone in chosen.items() if obj and bone in obj.data.bones}
