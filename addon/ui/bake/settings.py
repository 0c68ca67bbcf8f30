"""The Bake to Bones panel's settings, which are saved with the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context

from ..preview import redraw


def count_property(name: str, description: str, default: int, **limits: Any) -> Any:
    return IntProperty(name=name, description=description, default=default, options=set(), **limits)


def influences_property() -> Any:
    description = "The most bones that may move one vertex. Most engines play 4"
    return count_property("Influences", description, 4, min=1, soft_max=8, max=16)


def smoothness_property() -> Any:
    return FloatProperty(
        name="Smoothness",
        description="Higher gives weights that change more gently over the surface, and more error",
        default=1.0,
        min=0.0,
        soft_max=100.0,
        options=set(),
    )


class BakeProperties(bpy.types.PropertyGroup):
    mode: EnumProperty(
        name="Solve",
        description="What to find, and what is given",
        items=(
            ("all", "Everything", "Find bones, their weights and their motion", 0),
            ("weights", "Weights Only", "Find weights for a rig and its animation", 1),
            ("transforms", "Motion Only", "Find the motion of a rig that has weights", 2),
            ("add", "Extra Bones", "Add bones to a rig whose own keep their animation", 3),
        ),
        options=set(),
    )
    rig: StringProperty(
        name="Rig",
        description="The given armature, of which the result is a copy. Leave it empty for the one"
        " that deforms the mesh",
    )
    bones: count_property(
        "Bones",
        "How many bones to make. With a target error, the most that may be made",
        20,
        min=1,
        soft_max=256,
        max=1024,
    )
    use_target_error: BoolProperty(
        name="Stop at an Error",
        description="Use only as many bones as it takes to reach the target error",
        options=set(),
    )
    target_error_pct: FloatProperty(
        name="Target (%)",
        description="RMS distance from the source, in per cent of the mesh's diagonal",
        default=0.25,
        min=0.0001,
        soft_max=5.0,
        precision=3,
        step=1,
        options=set(),
    )
    influences: influences_property()
    iterations: count_property(
        "Iterations", "Rounds of solving weights and motion in turn", 30, min=1, soft_max=200
    )
    smoothness: smoothness_property()
    use_frame_range: BoolProperty(
        name="Own Frame Range",
        description="Bake the frames below. When off, the scene's range is baked",
        options=set(),
    )
    frame_start: count_property("Start", "The first frame to bake", 1)
    frame_end: count_property("End", "The last frame to bake", 250)
    use_rest_frame: BoolProperty(
        name="Own Rest Frame",
        description="Take the rest shape from the frame below. When off, from the first one baked",
        options=set(),
    )
    rest_frame: count_property("Frame", "The frame whose shape becomes the rest pose", 1)
    show_error: BoolProperty(
        name="Heat Map",
        description="Colour the baked mesh by its error: dark is none, bright is the worst",
        default=True,
        options=set(),
        update=redraw,
    )


def of(context: Context) -> Any:
    scene: Any = context.scene
    return scene.motionwright_bake
