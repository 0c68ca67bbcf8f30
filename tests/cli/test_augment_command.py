import shutil

import numpy as np
import pybvh
import pybvh_ml
import pytest
from learn_figures import other_side
from numpy.testing import assert_allclose

from motionwright.jobs.load import load, load_all
from motionwright.motion import kinematics

from support import SAMPLES, run, shared

WALK = SAMPLES / "walk.glb"


def test_a_written_bvh_is_the_standard_draw_of_pybvh_ml(tmp_path):
    source, out = shared("data/cmu/02_01.bvh"), tmp_path / "draw.bvh"
    result = run("augment", "--src", source, "--out", out, "--seed", 3, "--epoch", 1, "--index", 9)
    assert result.code == 0
    assert "asymmetric" in result.out
    bvh = pybvh.read_bvh_file(source)
    pipeline = pybvh_ml.AugmentationPipeline.standard(pybvh_ml.get_skeleton_info(bvh))
    rng = np.random.default_rng(np.random.SeedSequence([3, 1, 9]))
    theirs = pipeline(pybvh_ml.MotionArrays.from_bvh(bvh, "6d"), rng=rng)
    root_pos, rotations = pybvh.read_bvh_file(out).to_6d()
    assert_allclose(root_pos, theirs.root_pos, atol=1e-5)
    assert_allclose(rotations, theirs.joint_rot, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["kaykit/Knight.glb", "ufbx/maya_kenney_character_7700_binary.fbx"]
)
def test_a_mirrored_file_reflects(tmp_path, name):
    source = shared(f"data/{name}")
    if source.suffix == ".fbx":
        pytest.importorskip("bpy", reason="FBX is read by Blender")
    out = tmp_path / source.name
    assert run("augment", "--src", source, "--out", out, "--mirror").code == 0
    before, (after,) = load(source), load_all(out)
    names = [
        name
        for name, bone in zip(before.skeleton.names, before.skeleton.is_bone, strict=True)
        if bone
    ]
    was, now = (
        kinematics.world_positions(clip)[:, [clip.skeleton.index(name) for name in names]]
        for clip in (before, after)
    )
    assert_allclose(now, was[:, other_side(names)] * [-1, 1, 1], atol=3e-4)


def test_count_takes_rising_indices_and_a_saved_recipe_repeats_them(tmp_path):
    recipe, flags = tmp_path / "r.json", ("--turn-deg", -30, 30, "--dropout", 0.3)
    words = ("--index", 4, "--count", 2, "--recipe-out", recipe, "--json", "-")
    many = run("augment", "--src", WALK, "--out", tmp_path / "draws", *flags, *words).json["clips"]
    assert [entry["index"] for entry in many] == [4, 5]
    assert many[0]["steps"][0]["angle_deg"] != many[1]["steps"][0]["angle_deg"]
    assert many[0]["dropped_frames"]
    one = tmp_path / "one.glb"
    assert run("augment", "--src", WALK, "--out", one, "--recipe", recipe, "--index", 5).code == 0
    assert one.read_bytes() == (tmp_path / "draws/walk_0005.glb").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--speed", 0), "from 0.1 to 10"),
        (("--speed", 1, 2, 3), "one value or two"),
        (("--dropout", "nan"), "from 0 to 0.99"),
        (("--mirror", "--recipe", "r.json"), "not both"),
        (("--recipe", "absent.json"), "no such file"),
        (("--seed=-1",), "whole number"),
        (("--count", 0), "above 0"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, words, message):
    result = run("augment", "--src", WALK, "--out", tmp_path / "a.glb", *words)
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.err


@pytest.mark.parametrize(("name", "count"), [("a_0001.glb", 2), ("a.glb", 1)])
def test_a_draw_never_replaces_its_source(tmp_path, name, count):
    source = shutil.copy(WALK, tmp_path / name)
    result = run("augment", "--src", source, "--out", tmp_path / "a.glb", "--count", count)
    assert result.code == 2
    assert source.read_bytes() == WALK.read_bytes()


def test_a_recipe_never_shares_a_file_with_a_draw_or_the_report(tmp_path):
    out, report = tmp_path / "a.glb", tmp_path / "a.json"
    for words in (("--recipe-out", out), ("--recipe-out", report, "--json", report)):
        assert run("augment", "--src", WALK, "--out", out, *words).code == 2
        assert not out.exists()


def test_a_folder_with_a_dot_in_its_name_needs_a_slash(tmp_path):
    assert "end a folder with /" in run("augment", "--src", WALK, "--out", tmp_path / "v1.2").err
    assert run("augment", "--src", WALK, "--out", f"{tmp_path}/v1.2/").code == 0
    assert (tmp_path / "v1.2/walk_0000.glb").is_file()


def test_a_mirror_that_the_standard_recipe_leaves_out_is_reported_as_such(tmp_path):
    result = run("augment", "--src", shared("data/khronos/rigged_simple.gltf"), "--out", tmp_path)
    assert "left out of the standard recipe" in result.out
    assert "reflect" not in result.out
