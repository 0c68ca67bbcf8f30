"""python tests/run_window.py docs/images/shots/augment.py

The pictures of the guides to augmentation and to features.
"""

import sys

import bpy
import window

IMAGES = window.ROOT / "docs/images"
PANELS = ("augment", "features", "layout")
WHOLE = "1156x795+0+80"
VIEW = "640x480+120+130"
VIEW_AND_TIMELINE = "870x655+0+220"


def shot(name, crop=VIEW, size="100%"):
    path = IMAGES / f"{name}.png"
    yield 1.0
    yield from window.screenshot(path, whole_window=True)
    smaller = ("-resize", size, "+dither", "-colors", 128)
    yield from window.outside("convert", path, "-crop", crop, "+repage", *smaller, path)


def show_panel(name):
    """Hide the rest of the sidebar, to leave room for this panel."""
    for idname in (idname for idname in dir(bpy.types) if idname.startswith("MOTIONWRIGHT_PT_")):
        panel = getattr(bpy.types, idname)
        panel.shown = idname.removeprefix("MOTIONWRIGHT_PT_") in ("learning", name)


def load(sample, frame, last):
    window.import_sample(sample)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 0, last
    scene.frame_set(frame)
    area = next(area for area in bpy.context.screen.areas if area.type == "DOPESHEET_EDITOR")
    region = next(region for region in area.regions if region.type == "WINDOW")
    with bpy.context.temp_override(area=area, region=region):
        bpy.ops.action.view_all()


def raise_timeline():
    edge = bpy.context.window_manager.windows[0].height - window.view_area().y + 1
    for words in (
        ("mousemove", 400, edge - 30),
        ("mousemove", 400, edge),
        ("mousedown", 1),
        ("mousemove", 400, edge - 30),
        ("mousemove", 400, edge - 62),
        ("mouseup", 1),
        ("mousemove", 1300, 890),
    ):
        yield from window.outside("xdotool", *words)
        yield 0.4


def alone(kind, low=None, high=None):
    bpy.ops.motionwright.augment_preset(preset=kind)
    if low is not None:
        step = getattr(bpy.context.scene.motionwright_augment, kind)
        step.low, step.high = low, high


def augmentation():
    chosen = bpy.context.scene.motionwright_augment
    load("walk.glb", 4, 60)
    chosen.show_ghosts = True
    window.look_at(target=(2.4, 0, 1.1), distance=5.0, turn=0.12, tilt=1.4)
    yield from shot("augment", WHOLE)
    chosen.count = 2
    window.look_at(target=(1.75, 0, 0.95), distance=4.6, turn=0.12, tilt=1.4)
    for kind, ends in (("turn", ()), ("rotation_noise", (4, 12)), ("root_noise", (2, 6))):
        alone(kind, *ends)
        yield from shot(f"augment_{kind}", size="70%")
    for kind, ends in (("speed", (0.6, 1.4)), ("dropout", (0.3, 0.3))):
        alone(kind, *ends)
        yield from shot(f"augment_{kind}", VIEW_AND_TIMELINE, "70%")
    alone("mirror")
    chosen.count = 1
    window.look_at(target=(0.9, 0.35, 0.75), distance=4.4, turn=0.6, tilt=1.4)
    yield from shot("augment_mirror", size="70%")
    alone("standard")
    chosen.arrangement, chosen.count = "overlaid", 3
    load("raw_take.glb", 45, 250)
    with window.in_view():
        bpy.ops.motionwright.augment_show_on_rig()
    window.look_at(target=(1.3, -0.6, 0.8), distance=5.8, turn=0.12, tilt=1.2)
    yield from shot("augment_on_rig", WHOLE)
    with window.in_view():
        bpy.ops.motionwright.augment_show_on_rig()
    chosen.show_ghosts = False


def features():
    chosen = bpy.context.scene.motionwright_features
    show_panel("features")
    load("raw_take.glb", 72, 250)
    rig = bpy.context.active_object
    x, y, _ = rig.matrix_world @ next(b for b in rig.pose.bones if b.parent).head
    shading = window.view_area().spaces.active.shading
    shading.show_xray, shading.xray_alpha = True, 0.25
    names = ("velocities", "accelerations", "angular_velocities", "graph", "pairs", "parts")
    for name in names:
        turn = 1.2 if name.endswith(("ies", "ions")) else 0.45
        window.look_at(target=(x + 0.1, y, 0.85), distance=3.1, turn=turn, tilt=1.42)
        setattr(chosen, f"show_{name}", True)
        yield from shot(f"features_{name}", "460x520+290+130", "75%")
        setattr(chosen, f"show_{name}", False)
    window.look_at(target=(x + 0.4, y - 0.6, 0.5), distance=5.5, turn=0.9, tilt=0.95)
    chosen.show_trajectory = chosen.show_contacts = chosen.show_velocities = True
    yield from shot("features", WHOLE)
    chosen.show_trajectory = chosen.show_contacts = chosen.show_velocities = False


def layout():
    chosen = bpy.context.scene.motionwright_features
    show_panel("layout")
    bones = bpy.context.active_object.data.bones
    bones.active = next(bone for bone in bones if "foot" in bone.name.lower())
    window.look_at(target=(0.8, -2.6, 0.3), distance=8.5, turn=1.2, tilt=1.05)
    chosen.temporal, chosen.layout = "windows", "ctv"
    yield from shot("features_windows", WHOLE)
    chosen.temporal, chosen.length, chosen.layout, chosen.joint_pos = "crop", 120, "flat", True
    yield from shot("features_crop", WHOLE, "80%")
    chosen.temporal, chosen.length, chosen.layout = "resample", 24, "tvc"
    yield from shot("features_uniform", WHOLE, "80%")
    load("walk.glb", 4, 60)
    window.look_at(target=(0.4, 0, 0.9), distance=4, turn=1.2)
    chosen.temporal, chosen.length = "pad", 40
    yield from shot("features_pad", "1156x135+0+740", "80%")


def steps():
    window.enable_addon()
    base = sys.modules["motionwright.ui.widgets"].Panel
    base.poll = classmethod(lambda panel, context: panel.shown)
    window.show_only(*(f"MOTIONWRIGHT_PT_{name}" for name in ("learning", *PANELS)))
    show_panel("augment")
    view = window.view_area().spaces.active
    view.overlay.show_bones = view.overlay.show_text = view.overlay.show_cursor = False
    view.show_gizmo = view.show_region_toolbar = False
    yield from window.open_sidebar()
    yield from raise_timeline()
    yield from augmentation()
    yield from features()
    yield from layout()


window.drive(steps())
