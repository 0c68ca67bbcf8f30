"""A .blend with a helper set-up, a baked mesh and both panels' settings, from the first release."""

from pathlib import Path

import pytest


def test_version_1_opens_and_plays(addon):
    from motionwright.blender import bake_error, helper_store

    addon.ops.wm.open_mainfile(filepath=str(Path(__file__).parent / "v1" / "skinning.blend"))
    scene, objects = addon.context.scene, addon.data.objects
    bake = scene.motionwright_bake
    assert (bake.mode, bake.bones, bake.influences, bake.frame_end) == ("add", 2, 3, 12)
    assert scene.motionwright_helper_bones.key_poses == 10
    assert bake_error.summary(objects["Arm Baked"])["rms_pct"] == pytest.approx(0.023974, abs=1e-6)
    assert bake_error.vertex_pct(objects["Arm Baked"].data).max() > 0.02
    (setup,) = helper_store.read(objects["Armature"])
    assert [pose.name for pose in setup.poses] == ["Straight", "Half", "Bent"]
    scene.frame_set(24)
    assert objects["Armature"].pose.bones["biceps"].location.z == pytest.approx(0.027, abs=0.002)
