"""python tests/run_window.py docs/images/shots/loop.py"""

import bpy
import window


def steps():
    window.enable_addon()
    window.import_sample("walk_pop.glb")
    scene = bpy.context.scene
    scene.frame_set(30)
    scene.motionwright_loop.show_overlay = True
    window.view_area().spaces.active.overlay.show_bones = False
    window.look_at(target=(0.1, 0.4, 0.9), distance=2.6, turn=1.3)
    yield from window.open_sidebar()
    yield 1.5
    yield from window.screenshot(window.ROOT / "docs/images/loop.png")


window.drive(steps())
