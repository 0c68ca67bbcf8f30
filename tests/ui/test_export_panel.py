import pytest

pytest.importorskip("bpy")

import rigs

from motionwright.jobs.load import load_all
from motionwright.ui.export import settings, state
from motionwright.ui.export.operators import Export


@pytest.fixture
def rig(addon, tmp_path):
    """Keyed from frame 1, in an unsaved scene, under a config for a figure without a floor."""
    checks = ("foot_skate", "floating", "penetration")
    (tmp_path / "motionwright.toml").write_text(
        "".join(f'[checks.{c}]\nseverity = "off"\n' for c in checks)
    )
    rig = rigs.armature()
    rigs.body(rig)
    rigs.sway(rig, "Sway_Loop", last=49)
    return rig


def test_the_button_exports_the_live_scene_and_leaves_it_alone(addon, rig, tmp_path):
    chosen = settings.of(addon.context)
    assert "Choose a file" in Export.lacking(addon.context)
    chosen.filepath = str(tmp_path / "hero")
    addon.context.scene.frame_set(9)
    rig.pose.bones["Hips"].location.x = 5
    assert addon.ops.motionwright.export() == {"FINISHED"}
    assert [clip.name for clip in load_all(tmp_path / "hero.glb")] == ["Sway_Loop"]
    assert (addon.data.filepath, addon.context.scene.frame_current) == ("", 9)
    assert (rig.pose.bones["Hips"].location.x, len(rig.animation_data.nla_tracks)) == (5, 0)

    shipped = (tmp_path / "hero.glb").read_bytes()
    rigs.key(rig.pose.bones["Thigh"], "rotation_euler", {49: (0.6, 0, 0)})
    with pytest.raises(RuntimeError, match="1 of 1 clip failed"):
        addon.ops.motionwright.export()
    assert (tmp_path / "hero.glb").read_bytes() == shipped
    assert ("Sway_Loop", "pose_gap") in [(c, f.check) for c, f in state.latest().findings]


def test_blenders_own_gltf_export_is_checked_on_request(addon, rig, tmp_path):
    # The exporter looks for hooks in the add-ons that the preferences list.
    (entry := addon.context.preferences.addons.new()).module = "motionwright"
    try:
        addon.ops.export_scene.gltf(filepath=str(tmp_path / "plain.glb"))
        assert state.latest() is None
        settings.of(addon.context).check_gltf = True
        addon.ops.export_scene.gltf(filepath=str(tmp_path / "late.glb"))
        assert [f.check for _, f in state.latest().findings] == ["lead_in"]
        addon.ops.export_scene.gltf(
            filepath=str(tmp_path / "ok.glb"), export_anim_slide_to_zero=True
        )
        assert state.latest().passed
    finally:
        addon.context.preferences.addons.remove(entry)


def test_the_format_and_the_files_suffix_follow_each_other(addon):
    chosen = addon.context.scene.motionwright_export
    chosen.filepath = "//hero.FBX"
    assert chosen.format == "fbx"
    chosen.format = "gltf"
    assert chosen.filepath == "//hero.gltf"
