from pathlib import Path

from faults import take, turned

from motionwright.checks import baseline
from motionwright.checks.config_file import read_config
from motionwright.checks.judge import loop_settings
from motionwright.checks.loop_settings import LoopSettings
from motionwright.jobs.check import check_clip

V1 = Path(__file__).parent / "v1"


def test_a_config_of_version_1():
    config = read_config(V1 / "config.toml")
    assert config.excludes(V1 / "wip" / "a.glb")
    settings = config.settings_for(V1 / "dragon" / "red.glb", "Soaring")
    assert (settings.loop, settings.airborne, settings.floor_cm) == (True, True, -2)
    assert (settings.src_units, settings.src_up) == (0.01, "+y")
    assert settings.roles == {"pelvis": ("COG",), "foot": ("claw_l", "claw_r")}
    assert settings.severities == {"frozen": "fail", "foot_skate": "warn"}
    assert settings.limits["rig"]["reference"] == V1 / "hero.glb"
    assert loop_settings("Soaring", settings) == LoopSettings(
        pose_deg=2,
        vel_deg=4,
        drift_cm=1,
        root_motion=True,
        ends="open",
        scale_pct=3,
        shape_weight=0.1,
    )


def test_a_baseline_of_version_1():
    known = baseline.read(V1 / "baseline.json")["clips/take.glb"]
    popping = check_clip(turned(take(), "Head", 50, 20))
    assert (popping.verdict, baseline.accept(popping, known).verdict) == ("fail", "pass")
