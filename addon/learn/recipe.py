"""Recipes: which augmentations run, in what order, how often and how strongly."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real

from .. import files
from ..errors import MotionwrightError

FORMAT = "motionwright-recipe"
VERSION = 1
MAX_STEPS = 32


@dataclass(frozen=True)
class Kind:
    field: str
    """What a recipe file calls the step's amount; empty if it has none."""
    lowest: float = 0.0
    highest: float = 0.0
    caption: str = ""


KINDS = {
    "turn": Kind("angle_deg", -360.0, 360.0, "turn {:+.0f}°"),
    "mirror": Kind("", caption="mirror"),
    "rotation_noise": Kind("sigma_deg", 0.0, 180.0, "noise {:.2g}°"),
    "root_noise": Kind("sigma_cm", 0.0, 10_000.0, "root noise {:.2g} cm"),
    "speed": Kind("factor", 0.1, 10.0, "speed ×{:.2f}"),
    "dropout": Kind("rate", 0.0, 0.99, "dropout {:.0%}"),
}


@dataclass(frozen=True, init=False)
class Step:
    kind: str
    """A key of `KINDS`."""
    low: float
    high: float
    """The amount is drawn evenly from `low` to `high`. If they are equal, nothing is drawn."""
    probability: float

    def __init__(
        self, kind: str, low: float | None = None, high: float | None = None, probability: float = 1
    ) -> None:
        """One amount is a fixed one. A mirror has none."""
        known = _kind(kind)
        if known.field and low is None:
            raise MotionwrightError(f"{kind} needs its {known.field}: one number, or two")
        if not known.field and (low or high):
            raise MotionwrightError(f"{kind} has no amount: give it probability= alone")
        low = 0.0 if low is None else _number(low, known.field)
        high = low if high is None else _number(high, known.field)
        probability = _number(probability, "probability")
        if not 0 <= probability <= 1:
            raise MotionwrightError(f"{kind}: probability must be from 0 to 1")
        if not all(known.lowest <= end <= known.highest for end in (low, high)):
            limits = f"from {known.lowest:g} to {known.highest:g}"
            raise MotionwrightError(f"{kind}: {known.field} must be {limits}")
        if low > high:
            raise MotionwrightError(f"{kind}: give the lower end of {known.field} first")
        vars(self).update(kind=kind, low=low, high=high, probability=probability)


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))
        if not all(isinstance(step, Step) for step in self.steps):
            raise MotionwrightError('a recipe is a list of steps such as Step("turn", -30, 30)')
        if len(self.steps) > MAX_STEPS:
            raise MotionwrightError(f"a recipe has at most {MAX_STEPS} steps")


def _kind(name: object) -> Kind:
    if not isinstance(name, str) or name not in KINDS:
        raise MotionwrightError(f"{name!r} is no kind of step: use {', '.join(KINDS)}")
    return KINDS[name]


def _number(value: object, field: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        shown = json.dumps(value, default=repr)[:40]
        raise MotionwrightError(f"{field} must be a number, not {shown}")
    return float(value)


STANDARD = Recipe(
    (
        Step("turn", -180.0, 180.0),
        Step("mirror", probability=0.5),
        Step("rotation_noise", 1.0),
        Step("speed", 0.8, 1.2),
    )
)
"""The steps of pybvh-ml's `AugmentationPipeline.standard`."""


def as_recipe(given: Recipe | files.PathLike | None) -> Recipe:
    """A recipe, that of a file, or the standard one for None."""
    if isinstance(given, Recipe):
        return given
    return STANDARD if given is None else read_recipe(given)


def read_recipe(path: files.PathLike) -> Recipe:
    text = files.read_text(path)
    try:
        return from_json(json.loads(text, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        cause = _cause(error)
        raise MotionwrightError(f"line {error.lineno} is not valid JSON: {cause}", path) from None
    except (RecursionError, ValueError, OverflowError):
        raise MotionwrightError("this is no recipe: too deep, or a huge number", path) from None
    except MotionwrightError as error:
        raise MotionwrightError(error.message, path) from None


def write_recipe(path: files.PathLike, recipe: Recipe) -> None:
    steps = ",\n".join(f"    {json.dumps(_step_json(step))}" for step in recipe.steps)
    head = f'  "format": "{FORMAT}",\n  "version": {VERSION},\n'
    files.write_text(path, f'{{\n{head}  "steps": [\n{steps}\n  ]\n}}\n')


def to_json(recipe: Recipe) -> dict[str, object]:
    return {"format": FORMAT, "version": VERSION, "steps": [_step_json(s) for s in recipe.steps]}


def from_json(data: object) -> Recipe:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise MotionwrightError(f'this is no recipe: it lacks "format": "{FORMAT}"')
    version = data.get("version")
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= 1:
        raise MotionwrightError(f'the recipe needs "version": {VERSION}, without quotes')
    if version > VERSION:
        raise MotionwrightError(f"a recipe of version {version} needs a newer Motionwright")
    _require_known(data, ("format", "version", "steps"))
    if not isinstance(data.get("steps"), list):
        raise MotionwrightError('the recipe needs a list of "steps"')
    steps = []
    for number, entry in enumerate(data["steps"], 1):
        try:
            steps.append(_step(entry))
        except MotionwrightError as error:
            raise MotionwrightError(f"step {number}: {error.message}") from None
    return Recipe(tuple(steps))


def _cause(error: json.JSONDecodeError) -> str:
    """The usual slips of a file that was typed or pasted, in plain words."""
    before, after = error.doc[: error.pos], error.doc[error.pos :]
    if re.fullmatch(r"\d,\d", before[-2:] + after[:1]):
        return "write decimals with a point, not a comma"
    # Python 3.13 points at that comma, and 3.11 at the bracket after it.
    if re.match(r".?,\s*[]}]", before.rstrip()[-1:] + after):
        return "remove the comma after the last item"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if after.startswith("```"):
        return "remove the ``` around it"
    if after.startswith(("'", "“", "”")):
        return 'use plain double quotes (")'
    return error.msg


def _step_json(step: Step) -> dict[str, object]:
    entry: dict[str, object] = {"kind": step.kind, "probability": step.probability}
    if field := KINDS[step.kind].field:
        entry[field] = step.low if step.low == step.high else [step.low, step.high]
    return entry


def _step(entry: object) -> Step:
    if not isinstance(entry, dict) or "kind" not in entry:
        raise MotionwrightError('write it as {"kind": "mirror", "probability": 0.5}')
    field = _kind(entry["kind"]).field
    _require_known(entry, ("kind", "probability", *([field] if field else [])))
    if field and field not in entry:
        raise MotionwrightError(f'{entry["kind"]} needs "{field}": a number, or [lowest, highest]')
    amount = entry.get(field, 0)
    ends = amount if isinstance(amount, list) else [amount, amount]
    if len(ends) != 2:
        raise MotionwrightError(
            f"{field} must be a number or [lowest, highest], with points in decimals, not commas"
        )
    low, high = (_number(end, field) for end in ends)
    return Step(entry["kind"], low, high, entry.get("probability", 1))


def _require_known(entry: dict[str, object], known: tuple[str, ...]) -> None:
    """A misspelt field would otherwise change a training run without a word."""
    for key in entry:
        if key not in known:
            near = get_close_matches(key.lower(), known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"use {', '.join(known)}"
            raise MotionwrightError(f"unknown field {key!r}; {hint}")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    entry: dict[str, object] = {}
    for key, value in pairs:
        if key in entry:
            raise MotionwrightError(f"the field {key!r} is given twice")
        entry[key] = value
    return entry
