import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from faults import take, turned

from motionwright.jobs.save import save

from support import SAMPLES, run, run_blender

MODEL = '{"asset": {"version": "2.0"}, "nodes": [{"name": "Crate"}]}'


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    for name in ("walk.glb", "walk_pop.glb"):
        shutil.copy(SAMPLES / name, "clips")
    Path("clips/crate.gltf").write_text(MODEL)


def test_a_folder_with_a_broken_file_is_judged_to_the_end_in_every_report(library):
    Path("clips/broken.bvh").write_text("HIERARCHY")
    result = run("check", "clips", "--json", "-", "--junit", "r.xml", "--html", "r.html")
    report = result.json
    assert (result.code, report["verdict"]) == (2, "error")
    assert [(Path(c["file"]).name, c["verdict"]) for c in report["clips"]] == [
        ("walk.glb", "pass"),
        ("walk_pop.glb", "fail"),
    ]
    assert [Path(error["file"]).name for error in report["errors"]] == ["broken.bvh"]
    assert [Path(file).name for file in report["without_clips"]] == ["crate.gltf"]
    assert "fail pose_gap: LeftArm snaps" in result.err
    assert "2 clips: 1 passed, 1 failed" in result.err
    suites = ElementTree.parse("r.xml").getroot()
    assert [suites.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "LeftArm" in suites.find(".//failure").get("message")
    assert "broken.bvh" in Path("r.html").read_text(encoding="utf-8")


def test_exit_codes(library):
    assert run("check", "clips/walk.glb").code == 0
    assert run("check", "clips/*_pop.glb").code == 1
    assert run("check", "clips/*_pop.glb", "--ignore=pose_gap", "--ignore=velocity_gap").code == 0
    for nothing in ("clips/crate.gltf", "clips/*.gltf", "clips/*.fbx", "gone.glb"):
        assert run("check", nothing).code == 2
    assert run("check", "clips/crate.gltf", "--allow-empty").code == 0


def test_strict_fails_on_warnings(library):
    Path("motionwright.toml").write_text('[checks]\npose_gap = "warn"\nvelocity_gap = "warn"')
    assert run("check", "clips/walk_pop.glb").code == 0
    assert run("check", "clips/walk_pop.glb", "--strict").code == 1


def test_excluded_files_are_left_out_and_a_bad_config_replaces_old_reports(library):
    Path("other.toml").write_text('exclude = ["*_pop.*", "*.gltf"]')
    assert run("check", "clips", "--config", "other.toml", "--junit", "r.xml").code == 0
    Path("other.toml").write_text("exlude = []")
    result = run("check", "clips", "--config", "other.toml", "--junit", "r.xml")
    assert result.code == 2 and "did you mean exclude?" in result.err
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"


def test_a_role_that_names_no_bone_is_an_error_for_that_clip(library):
    result = run("check", "clips/walk.glb", "--role", "pelvis=Hipz")
    assert result.code == 2 and "did you mean 'Hips'" in result.err


def test_the_config_gives_a_bvh_files_units(library):
    shutil.copy(SAMPLES / "walk.bvh", "clips")
    Path("motionwright.toml").write_text('[[overrides]]\nfiles = "*.bvh"\nsrc_units = "km"')
    assert run("check", "clips/walk.bvh").code == 2

    def height(*flags):
        [clip] = run("check", "clips/walk.bvh", "--json", "-", *flags).json["clips"]
        return clip["checks"]["rig"]["details"]["height_cm"]

    Path("motionwright.toml").write_text('[[overrides]]\nfiles = "*.bvh"\nsrc_units = "mm"')
    assert height("--src-units", "cm") == pytest.approx(10 * height())


def test_a_baseline_accepts_what_is_known_and_nothing_new_or_worse(library, monkeypatch):
    popping = turned(take(), "Head", 50, 20)
    save(popping, "clips/take.glb")
    check = ("check", "clips/take.glb", "--baseline", "known.json")
    assert "--update-baseline" in run(*check).err
    assert run(*check, "--update-baseline").code == 0
    assert run("check", "clips/walk_pop.glb", *check[2:], "--update-baseline").code == 0
    result = run(*check, "--strict", "--json", "-")
    assert result.code == 0 and "1 finding accepted" in result.err
    assert result.json["clips"][0]["checks"]["spike"]["details"]["accepted"] == "fail"
    for worse in (("Head", 50, 20), ("Head", 90, 20), ("LeftArm", 50, 20)):
        save(turned(popping, *worse), "clips/take.glb")
        result = run(*check)
        assert result.code == 1 and "beyond the baseline" in result.out
    monkeypatch.chdir("clips")
    assert run("check", "walk_pop.glb", "--baseline", "../known.json").code == 0


def test_a_json_report_serves_as_a_baseline_and_other_files_do_not(library):
    save(turned(take(), "Head", 50, 20), "clips/take.glb")
    assert run("check", "clips/take.glb", "--json", "report.json").code == 1
    assert run("check", "clips/take.glb", "--baseline", "report.json").code == 0
    for bad in ("[]", "{", '{"version": 2}', '{"findings": [{}]}'):
        Path("known.json").write_text(bad)
        result = run("check", "clips/take.glb", "--baseline", "known.json")
        assert result.code == 2 and "known.json: this is" in result.err


def test_names_stay_text(library):
    name = '<b x="1">&\x1b[2J\nPASS é'
    save(replace(turned(take(), "Head", 50, 20), name=name), "odd.glb")
    result = run("check", "odd.glb", "--junit", "r.xml")
    assert "\x1b" not in result.out and "\nPASS" not in result.out
    case = ElementTree.parse("r.xml").find(".//testcase")
    assert case.get("name") == name.replace("\x1b", "\ufffd")


def test_a_report_never_overwrites_a_clip(library):
    result = run("check", "--html", "clips/walk.glb", "clips/walk_pop.glb")
    assert result.code == 2
    assert Path("clips/walk.glb").read_bytes() == (SAMPLES / "walk.glb").read_bytes()


def test_stats_flag_a_clip_far_outside_a_dataset(library):
    assert run("stats", SAMPLES / "raw_take.glb", "--out", "stats.npz").code == 0
    save(turned(take(), "Head", slice(None), 120), "odd.glb")
    for file, status in ((SAMPLES / "raw_take.glb", "pass"), ("odd.glb", "fail")):
        [clip] = run("check", file, "--stats", "stats.npz", "--json", "-").json["clips"]
        assert clip["checks"]["outlier"]["status"] == status


@pytest.mark.program
def test_many_files_of_mixed_formats_inside_the_blender_program(tmp_path):
    files = [SAMPLES / name for name in ("walk.glb", "walk_pop.glb", "arm.blend")]
    report = tmp_path / "r.json"
    result = run_blender("--python", "tools/check.py", "--", *files, "--json", report)
    assert result.returncode == 1, result.stdout + result.stderr
    verdicts = [clip["verdict"] for clip in json.loads(report.read_text())["clips"]]
    assert verdicts[:3] == ["pass", "fail", "pass"]
