"""The Findings panel's settings, which are saved with the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context

from ..preview import redraw


class CheckProperties(bpy.types.PropertyGroup):
    scope: EnumProperty(
        name="Actions",
        description="Which actions to list findings for",
        items=(
            ("active", "Active", "The active action, judged again after every edit", 0),
            ("all", "All Actions", "Every action that fits this armature", 1),
        ),
        options=set(),
        update=redraw,
    )
    show_feet: BoolProperty(
        name="Show Foot Contacts",
        description="Draw on the floor where each foot is planted (green) and slides (red)",
        options=set(),
        update=redraw,
    )


def of(context: Context) -> Any:
    scene: Any = context.scene
    return scene.motionwright_check
