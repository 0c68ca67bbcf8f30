"""Which bone is which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .skeleton import Skeleton

ROLE_NAMES = ("root", "pelvis", "head", "foot", "hand")

Side = Literal["left", "right", ""]
Overrides = Mapping[str, Sequence[str]]
"""Bone names by role, which replace the guesses: {"pelvis": ["COG"], "foot": ["a", "b"]}."""


@dataclass(frozen=True)
class Limb:
    """A leg or an arm, as joint indices."""

    side: Side
    chain: tuple[int, ...]
    """Every joint from where the limb leaves the trunk down to `end`."""
    end: int
    """The ankle or the wrist."""
    upper: int | None
    """The hip or the shoulder. With `lower`, None if the limb has no two bones above `end`."""
    lower: int | None
    """The knee or the elbow. Twist bones may lie between `upper`, `lower` and `end`."""
    toe: int | None = None
    """The ball of a foot."""


@dataclass(frozen=True)
class Roles:
    """Joint indices by role. Any of them may be absent: a snake has no legs, a prop no head."""

    root: int | None
    """The bone above the pelvis that carries root motion, if the rig has one."""
    pelvis: int
    """The joint that carries the whole body."""
    spine: tuple[int, ...]
    """From above the pelvis to below the head, the neck included."""
    head: int | None
    legs: tuple[Limb, ...]
    """Every limb that stands on the ground: a quadruped has four, and no arms."""
    arms: tuple[Limb, ...]
    pairs: tuple[tuple[int, int], ...]
    """(left, right)."""
    unpaired: tuple[int, ...]
    """Bones that belong to one side and have no partner."""
    guesses: tuple[str, ...]
    """What was found and how, for reports."""


def find_roles(skeleton: Skeleton, overrides: Overrides | None = None) -> Roles:
    raise NotImplementedError
