"""python tests/run_window.py docs/images/shots/export.py"""

import tempfile
from pathlib import Path

import bpy
import window


def steps():
    window.enable_addon()
    window.show_only("MOTIONWRIGHT_PT_export")
    window.import_sample("walk_pop.glb")
    window.view_area().spaces.active.overlay.show_bones = False
    window.look_at(target=(0.1, 0.4, 0.9), distance=2.6, turn=1.3)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(tempfile.mkdtemp()) / "hero.blend"))
    yield from window.open_sidebar()
    with window.in_view():
        bpy.ops.motionwright.export("INVOKE_DEFAULT")
    while bpy.context.window_manager.windows[0].modal_operators:
        yield 0.5
    yield from window.outside("xdotool", "mousemove", 200, 300, "sleep", 0.3, "mousemove", 20, 800)
    yield 1.0
    yield from window.screenshot(window.ROOT / "docs/images/export.png")


window.drive(steps())
