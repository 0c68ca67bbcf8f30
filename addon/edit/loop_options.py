"""What a user can ask of a loop fix. Blender imports this at start-up, so it needs no numpy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LoopFixOptions:
    """The limits, the kind of ends and root motion come from the gate's own `LoopSettings`."""

    find: bool = False
    """Search the clip, or `frames` of it, for its best cycle."""
    min_s: float = 0.3
    max_s: float = 8.0
    frames: tuple[int, int] | None = None
    """The first and last frame to keep."""
    blend_s: float | None = None
    """How long the offsets take to fade on each side of the seam. None fits it to the gap."""
    keep_first: bool = False
    """Leave the start of the clip as it is, and make the end meet it."""
    in_place: bool = False
    """Take out even a small drift evenly, as if it were travel."""
    straight_deg: float = 5.0
    """A smaller turn per cycle is closed as a gap, so that the character walks straight."""
    lock_feet: bool = False
    max_gap_deg: float = 90.0
    force: bool = False
    """Close a clip that is no cycle."""
