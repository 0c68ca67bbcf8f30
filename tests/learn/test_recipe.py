import numpy as np
import pytest

from motionwright.errors import MotionwrightError
from motionwright.learn.recipe import STANDARD, Recipe, Step, read_recipe, write_recipe

from support import ROOT

VERSION_1 = (ROOT / "tests/stored/v1/recipe.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "ré cipe.json"
    path.write_bytes(VERSION_1.replace("\n", "\r\n").encode(encoding))
    assert read_recipe(path).steps == (
        Step("turn", -30, 45),
        Step("mirror", probability=0.5),
        Step("rotation_noise", 2, 2),
        Step("root_noise", 1.5, 1.5, 0.25),
        Step("speed", 0.8, 1.2),
        Step("dropout", 0.1, 0.1),
    )


@pytest.mark.parametrize("recipe", [STANDARD, Recipe(())])
def test_write_then_read(tmp_path, recipe):
    write_recipe(tmp_path / "r.json", recipe)
    assert read_recipe(tmp_path / "r.json") == recipe


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "newer Motionwright"),
        ("motionwright-recipe", "other", "no recipe"),
        ('"mirror"', '"miror"', "step 2: 'miror' is no kind"),
        ("sigma_deg", "sigma", "did you mean 'sigma_deg'"),
        ("0.25", "0,25", "line 8 .* not a comma"),
        ("[0.8, 1.2]", "[0,8, 1,2]", "not commas"),
        ("[0.8, 1.2]", "[1.2, 0.8]", "lower end"),
        ("[0.8, 1.2]", "0", "from 0.1 to 10"),
        ('"rate": 0.1', '"rate": 0.1,', "comma after the last"),
        ("0.25", "0.25 // rare", "no comments"),
        ('"mirror"', "'mirror'", "double quotes"),
        ('"version": 1', '"version": "1"', "without quotes"),
        ("0.25", "NaN", "from 0 to 1"),
        ("0.25", "true", "must be a number"),
        ("0.25", "9" * 400, "huge number"),
        ('"rate": 0.1', '"rate": 0.1, "rate": 0.2', "twice"),
        (', "rate": 0.1', "", 'needs "rate"'),
        ("0.25", "[" * 100_000, "too deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    path = tmp_path / "r.json"
    path.write_text(VERSION_1.replace(old, new))
    with pytest.raises(MotionwrightError, match=message) as caught:
        read_recipe(path)
    assert caught.value.file == str(path)


def test_one_amount_is_fixed_and_numpy_numbers_can_be_saved(tmp_path):
    write_recipe(tmp_path / "r.json", Recipe([Step("turn", np.float32(-30))]))
    assert read_recipe(tmp_path / "r.json").steps == (Step("turn", -30, -30),)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Step("turn"), "needs its angle_deg"),
        (lambda: Step("mirror", 0.5), "probability="),
        (lambda: Step("turn", (1, 2)), "must be a number"),
        (lambda: Recipe(["mirror"]), "list of steps"),
    ],
)
def test_a_slip_in_code_is_named(make, message):
    with pytest.raises(MotionwrightError, match=message):
        make()
