"""python tests/run_window.py docs/images/shots/fix.py"""

import bpy
import window


def steps():
    window.enable_addon()
    window.show_only("MOTIONWRIGHT_PT_fix")
    window.import_sample("walk_pop.glb")
    chosen = bpy.context.scene.motionwright_fix
    chosen.show_preview = True
    window.view_area().spaces.active.overlay.show_bones = False
    window.look_at(target=(0.1, 0.35, 0.9), distance=3.4, turn=1.35)
    yield from window.open_sidebar()
    yield 2.0
    yield from window.screenshot(window.ROOT / "docs/images/loop-fix.png")

    window.import_sample("raw_take.glb")
    with window.in_view():
        bpy.ops.motionwright.find_cycles()
    chosen.show_preview = False
    yield 2.0
    yield from window.screenshot(window.ROOT / "docs/images/find-cycles.png")


window.drive(steps())
