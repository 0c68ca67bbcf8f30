from types import SimpleNamespace

from motionwright.learn.recipe import read_recipe

from support import ROOT

STORED = ROOT / "tests/stored/v1"


def test_the_panels_settings_hold_the_stored_recipe_in_reverse(addon):
    from motionwright.ui.augment import settings

    with addon.data.libraries.load(str(STORED / "augment_settings.blend")) as (_, wanted):
        wanted.scenes = ["Stored"]
    (scene,) = wanted.scenes
    steps = read_recipe(STORED / "recipe.json").steps
    assert len(steps) == 6
    assert settings.recipe(SimpleNamespace(scene=scene)).steps == steps[::-1]
    draws, cuts = scene.motionwright_augment, scene.motionwright_features
    assert (draws.seed, draws.epoch, draws.index, draws.count) == (1, 2, 3, 4)
    assert (draws.arrangement, draws.pivot, draws.up) == ("overlaid", "start", "+y")
    assert (cuts.temporal, cuts.length, cuts.stride) == ("crop", 20, 5)
    assert (cuts.layout, cuts.representation) == ("tvc", "quat")
    assert (draws.show_ghosts, cuts.joint_vel, cuts.show_contacts) == (True, True, True)
