"""The settings of the Features and Layout panels, which are saved with the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from ..augment.settings import LIVE

OVERLAYS = (
    "show_velocities",
    "show_accelerations",
    "show_angular_velocities",
    "show_trajectory",
    "show_contacts",
    "show_graph",
    "show_pairs",
    "show_parts",
)


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, **LIVE)


class FeatureProperties(bpy.types.PropertyGroup):
    show_velocities: _switch("Velocity", "Draw an arrow to where each joint would be in 0.1 s")
    show_accelerations: _switch("Acceleration", "Draw each joint's acceleration: 2 cm for 1 m/s²")
    show_angular_velocities: _switch(
        "Angular Velocity",
        "Draw the axis about which each joint turns against its parent, longer if it is faster",
    )
    show_trajectory: _switch("Root Path, Heading", "Draw the root's path and heading on the ground")
    show_contacts: _switch("Foot Contacts", "Mark planted feet, in the view and on the Timeline")
    show_graph: _switch("Skeleton Graph", "Draw the joints with their indices, and the edges")
    show_pairs: _switch("Left/Right Pairs", "Join each left joint (blue) to its right (orange)")
    show_parts: _switch("Body Parts", "Colour the joints by their part of the body")
    arrow_scale: FloatProperty(
        name="Arrow Size",
        description="Lengthen or shorten the arrows",
        default=1.0,
        min=0.01,
        soft_max=10,
        **LIVE,
    )
    temporal: EnumProperty(
        name="Frames",
        description="Which frames a sample gets",
        items=(
            ("whole", "Whole Clip", "Every frame", 0),
            ("windows", "Sliding Windows", "A sample starts at every stride", 1),
            ("pad", "Pad", "The first frames, with zeros after a clip that is too short", 2),
            ("crop", "Crop", "The middle frames, with zeros after a clip that is too short", 3),
            (
                "resample",
                "Uniform, Training",
                "A random frame from each of equal parts, by the seed, epoch and index under"
                " Augment, as a loader without augmentation draws it",
                4,
            ),
            ("resample_deterministic", "Uniform, Testing", "The same frames every time", 5),
        ),
        **LIVE,
    )
    length: IntProperty(
        name="Length",
        description="Frames in a sample",
        default=64,
        min=1,
        max=100_000,
        soft_max=512,
        **LIVE,
    )
    stride: IntProperty(
        name="Stride",
        description="Frames from the start of one window to that of the next",
        default=32,
        min=1,
        soft_max=512,
        **LIVE,
    )
    show_paths: _switch(
        "Root Paths",
        "Draw each sample's root path where it lies, and again from the origin, as centring has it",
        True,
    )
    layout: EnumProperty(
        name="Layout",
        description="The axes of the tensor",
        items=(
            ("ctv", "CTV", "Channels, time, vertices: for graph convolutions", 0),
            ("tvc", "TVC", "Time, vertices, channels", 1),
            ("flat", "Flat", "Time, and all of a frame's numbers in one row", 2),
        ),
        default="flat",
        **LIVE,
    )
    representation: EnumProperty(
        name="Rotations",
        description="How a joint's rotation is written",
        items=(
            ("6d", "6D", "The first two columns of the rotation's matrix", 0),
            ("quat", "Quaternion", "Four numbers: w, x, y, z", 1),
            ("axisangle", "Axis-Angle", "The axis times the angle in radians", 2),
            ("euler", "Euler", "Three angles in radians", 3),
            ("rotmat", "Matrix", "Nine numbers, row by row", 4),
        ),
        **LIVE,
    )
    joint_pos: _switch("Positions", "Add the stream joint_pos: each joint's position")
    joint_vel: _switch("Velocities", "Add the stream joint_vel: the change of position in a frame")
    joint_acc: _switch("Accelerations", "Add the stream joint_acc: the change of that change")


def of(context: Context) -> Any:
    scene: Any = context.scene
    return scene.motionwright_features


def streams(chosen: Any) -> tuple[str, ...]:
    added = (name for name in ("joint_pos", "joint_vel", "joint_acc") if getattr(chosen, name))
    return ("root_pos", "joint_rot", *added)
