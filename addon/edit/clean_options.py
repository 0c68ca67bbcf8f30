"""What a user can ask of a clean-up. Blender imports this at start-up, so it needs no numpy."""

from collections.abc import Collection
from dataclasses import dataclass

REPAIRS = ("keys", "rest_frame", "spike", "jitter", "floating", "penetration")
"""The checks whose findings a clean-up mends, in the order in which it does."""


@dataclass(frozen=True)
class CleanOptions:
    repairs: Collection[str] = REPAIRS
    strict: bool = False
    """Mend what is only a warning too."""
    smooth_hz: float | None = None
    """Smooth every joint above this frequency, whether or not it is found to jitter."""
    lock_feet: bool = False
