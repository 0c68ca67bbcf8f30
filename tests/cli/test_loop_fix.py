from dataclasses import replace

import judges
import numpy as np
import pybvh
import pytest
import walks

from motionwright.jobs.load import load, load_all
from motionwright.jobs.save import save

from support import SAMPLES, run, shared

POP, TAKE = SAMPLES / "walk_pop.glb", SAMPLES / "raw_take.glb"
FAILING_CASES = (
    *("open", "late-start", "pose-gap", "reversal", "reversal-4x-rate"),
    *("pelvis-drift", "pelvis-drift-scaled", "turning-walk"),
)


def fix(source, out, *flags, command="loop-fix"):
    return run(command, "--src", source, "--out", out, "--json", "-", *flags)


@pytest.mark.parametrize("case", FAILING_CASES)
def test_every_failing_case_passes_after_the_fix(case, tmp_path):
    done = fix(shared(f"cases/{case}.glb"), tmp_path / "fixed.glb")
    skate = done.json["clips"][0]["foot_skate_cm"]
    assert done.code == 0 and skate["after"] <= 1.1 * skate["before"]
    assert run("loop-qc", "--src", tmp_path / "fixed.glb").code == 0


def test_the_report_gives_before_and_after(tmp_path):
    done = fix(POP, tmp_path / "fixed.glb")
    clip = done.json["clips"][0]
    assert clip["before"]["pose_gap"]["value"] == pytest.approx(22, abs=0.01)
    assert clip["checks"]["pose_gap"]["value"] < 1e-3 and clip["file"] == str(
        tmp_path / "fixed.glb"
    )
    change = walks.apart_deg(load(POP), load(tmp_path / "fixed.glb")).max()
    assert clip["largest_change"]["rotation_deg"] == pytest.approx(change, abs=0.01)
    assert "VERDICT: SMOOTH" in done.err and "foot skate" in done.err


@pytest.mark.parametrize("command", ["loop-fix", "fix"])
@pytest.mark.parametrize("name", ["walk.glb", "walk.bvh"])
def test_a_clip_that_passes_is_written_unchanged(command, name, tmp_path):
    assert not fix(SAMPLES / name, tmp_path / name, command=command).json["clips"][0]["changed"]
    assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes()


def test_a_fall_is_refused_and_the_other_clips_are_fixed(tmp_path):
    walk = walks.sample()
    fall = replace(walks.turned(walk, "Hips", 100 * walks.ramp(walk)), name="Death")
    save([fall, replace(walks.sample("walk_pop.glb"), source=walk.source)], tmp_path / "two.glb")
    source, out = tmp_path / "two.glb", tmp_path / "out.glb"
    refused = fix(source, out, "--name", "Death")
    assert refused.code == 1 and "is no cycle" in refused.err and not out.exists()
    both = fix(source, out, "--all")
    assert both.code == 1
    assert {c["name"]: c["verdict"] for c in both.json["clips"]} == {
        "Death": "fail",
        "Walk_Loop": "pass",
    }
    assert walks.apart_m(load(out, "Death"), load(source, "Death")) == 0
    assert fix(source, out, "--all", "--force").code == 0


def test_bvh_keeps_its_layout_and_its_angles_are_continuous(tmp_path):
    source, out = shared("data/cmu/cmu_12_01_walk.bvh"), tmp_path / "loop.bvh"
    assert fix(source, out, "--find", "--root-motion").code == 0
    assert run("loop-qc", "--src", out, "--root-motion").code == 0
    assert pybvh.read_bvh_file(out).joint_names == pybvh.read_bvh_file(source).joint_names
    (head, motion), old = out.read_text().split("MOTION"), source.read_text().split("MOTION")[0]
    assert [w for w in head.split() if w[0].isalpha()] == [w for w in old.split() if w[0].isalpha()]
    assert np.abs(np.diff(np.loadtxt(motion.splitlines()[3:]), axis=0)).max() < 30


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--root-motion", "--in-place"), "not allowed with"),
        (("--min-s", "1"), "need --find"),
        (("--frames", "20", "10"), "not a range"),
        (("--blend-s", "0"), "above 0"),
        (("--role", "foot=Nope"), "no bone named"),
    ],
)
def test_bad_flags_exit_2_and_write_nothing(flags, said, tmp_path):
    done = fix(POP, tmp_path / "out.glb", *flags)
    assert done.code == 2 and said in done.err and not list(tmp_path.iterdir())


@pytest.mark.outside
def test_the_validator_and_three_js_agree(tmp_path):
    def wrap_over_inside(file):
        played = judges.play_in_three(file, 30)
        steps, at_wrap = (played.steps_m, played.steps_deg), played.at_wrap
        return max(step[at_wrap].max() / step[~at_wrap].max() for step in steps)

    popped, found = tmp_path / "popped.glb", tmp_path / "found.glb"
    assert fix(POP, popped).code == fix(TAKE, found, "--find", "--lock-feet").code == 0
    assert not judges.new_gltf_errors(POP, popped, found)
    assert wrap_over_inside(POP) > 1.3
    assert wrap_over_inside(popped) < 1.1 and wrap_over_inside(found) < 1.1


def test_blender_imports_the_loop_and_finds_it_closed(bpy, tmp_path):
    assert fix(TAKE, tmp_path / "loop.glb", "--find").code == 0
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "loop.glb"))
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    poses = []
    for frame in (*rig.animation_data.action.frame_range, 15):
        bpy.context.scene.frame_set(round(frame))
        poses.append(np.array([bone.head for bone in rig.pose.bones]))
    assert np.abs(poses[0] - poses[1]).max() < 1e-4 < 0.2 < np.abs(poses[0] - poses[2]).max()


def test_fbx_goes_through_blender(bpy, tmp_path):
    assert run("convert", "--src", POP, "--out", tmp_path / "pop.fbx").code == 0
    done = fix(tmp_path / "pop.fbx", tmp_path / "fixed.fbx")
    assert done.code == 0 and done.json["clips"][0]["before"]["pose_gap"]["status"] == "fail"


def test_fix_mends_a_file_and_judges_it(tmp_path):
    take = walks.sample("raw_take.glb")
    spoiled = walks.turned(walks.shifted(take, [0, 0, 0.2]), "Chest", 40.0 * (np.arange(241) == 90))
    source, out = tmp_path / "spoiled.glb", tmp_path / "out.glb"
    save(spoiled, source)
    done = fix(source, out, command="fix")
    clip = done.json["clips"][0]
    assert done.code == run("check", out).code == 0 and run("check", source).code == 1
    assert [clip["before"][c]["status"] for c in ("spike", "floating")] == ["fail", "fail"]
    assert walks.apart_m(load(out), take) < 0.01
    (tmp_path / "motionwright.toml").write_text("floor_cm = 20\n")
    assert fix(source, out, "--ignore", "spike", command="fix").json["clips"][0]["steps"] == []


def test_fix_exits_1_on_what_it_cannot_mend(tmp_path):
    done = fix(POP, tmp_path / "out.glb", command="fix")
    assert done.code == 1 and "loop-fix" in done.err


def test_fix_makes_quaternion_signs_continuous(tmp_path):
    source = shared("data/kaykit/Knight.glb")
    assert load(source, "Walking_A").source.key_faults
    assert fix(source, tmp_path / "out.glb", "--name", "Walking_A", command="fix").code == 0
    clips = {clip.name: clip for clip in load_all(tmp_path / "out.glb")}
    assert len(clips) == 76 and not clips["Walking_A"].source.key_faults
    assert walks.apart_m(clips["Walking_A"], load(source, "Walking_A")) < 1e-5
