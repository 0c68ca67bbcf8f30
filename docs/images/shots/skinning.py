"""The pictures of Bake to bones and Helper bones. Its argument is the folder to write them to."""

import sys
from pathlib import Path

import bpy
import window

OUT = Path(sys.argv[-1])
ops = bpy.ops.motionwright


def show(sample, panel):
    bpy.ops.wm.open_mainfile(filepath=str(window.ROOT / "samples" / sample))
    yield 0.5
    window.show_only("MOTIONWRIGHT_PT_skinning", f"MOTIONWRIGHT_PT_{panel}")
    yield from window.open_sidebar()


def press(operator):
    """As from the button: in the background, until it is done."""
    from motionwright.ui.operators import JOBS

    with window.in_view("UI"):
        assert operator("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    while JOBS:
        yield 0.2


def steps():
    window.enable_addon()
    yield from show("flag.blend", "bake")
    yield from press(ops.bake_bones)
    bpy.context.scene.frame_set(40)
    yield 1.0
    yield from window.screenshot(OUT / "bake-bones.png")

    yield from show("arm.blend", "helpers")
    with window.in_view():
        ops.select_bone(bone="biceps")
    bpy.context.scene.frame_set(20)
    yield 1.0
    yield from window.screenshot(OUT / "helper-bones.png")

    yield from show("arm.blend", "fit_helpers")
    bpy.context.scene.motionwright_helper_bones.bones = 4
    yield from press(ops.fit_helpers)
    plain = bpy.data.objects["Arm"]
    plain.modifiers[0].use_deform_preserve_volume = False
    plain.hide_set(False)
    beside = plain.modifiers.new("Beside", "DISPLACE")
    beside.direction, beside.mid_level, beside.strength = "Y", 0.0, -0.45
    window.look_at((0.0, 0.15, 0.12), 1.5, 1.57, 1.4)
    bpy.context.scene.frame_set(24)
    yield from window.screenshot(OUT / "fit-helpers.png")


window.drive(steps())
