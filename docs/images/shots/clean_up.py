"""python tests/run_window.py docs/images/shots/clean_up.py"""

import bpy
import window


def steps():
    window.enable_addon()
    window.show_only("MOTIONWRIGHT_PT_fix", "MOTIONWRIGHT_PT_clean_up")
    rig = window.import_sample("raw_take.glb")
    # The take hovers, and has a pop in its chest.
    rig.location.z = 0.15
    path = 'pose.bones["Chest"].rotation_quaternion'
    rig.animation_data.action.fcurves.find(path, index=1).keyframe_points[12].co.y += 0.25
    scene = bpy.context.scene
    scene.frame_set(12)
    scene.motionwright_fix.show_clean_preview = True
    window.view_area().spaces.active.overlay.show_bones = False
    window.look_at(target=(0.1, -0.2, 1.0), distance=3.0, turn=1.35)
    yield from window.open_sidebar()
    yield 2.0
    yield from window.screenshot(window.ROOT / "docs/images/clean-up.png")


window.drive(steps())
