from motionwright.edit.clean_options import CleanOptions
from motionwright.edit.loop_options import LoopFixOptions

from support import ROOT


def test_the_fix_panels_settings_open(addon):
    from motionwright.ui.fix import settings

    with addon.data.libraries.load(str(ROOT / "tests/stored/v1/fix_settings.blend")) as (_, wanted):
        wanted.scenes = ["Stored"]
    with addon.context.temp_override(scene=wanted.scenes[0]):
        assert settings.loop_options(addon.context) == LoopFixOptions(
            min_s=0.5,
            max_s=2,
            frames=(10, 42),
            blend_s=0.4,
            keep_first=True,
            straight_deg=2,
            lock_feet=True,
            max_gap_deg=60,
            force=True,
        )
        assert settings.clean_options(addon.context) == CleanOptions(
            ("spike", "keys"), True, 6, True
        )
