"""The limits of the loop checks. Blender imports this at start-up, so it needs no numpy."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

LOOP_CHECKS = (
    "pose_gap",
    "velocity_gap",
    "root_drift",
    "lead_in",
    "open_loop",
    "translation_gap",
    "scale_gap",
    "shape_gap",
    "root_velocity",
)


@dataclass(frozen=True)
class LoopSettings:
    pose_deg: float = 5.0
    vel_deg: float | None = None
    """A hard limit in degrees per frame at 30 fps. None compares the seam with the clip itself."""
    drift_cm: float = 3.0
    """For the pelvis in world space, and for every other bone against its parent."""
    root_motion: bool = False
    """The engine adds up the root's travel and turn across the wrap."""
    ends: Literal["closed", "open"] = "closed"
    """What the player wants: a last key that repeats the first, or one that is a frame before."""
    ignore: Collection[str] = ()
    scale_pct: float = 5.0
    shape_weight: float = 0.05
