"""The world paths of single joints.

`kinematics.world_positions` pays for every finger. Whoever needs only the legs and the pelvis
of a long capture gets them here, several times sooner.
"""

from weakref import WeakKeyDictionary

import numpy as np

from . import quat
from .arrays import Floats
from .clip import Clip

_KNOWN: WeakKeyDictionary[Clip, dict[int, tuple[Floats, Floats]]] = WeakKeyDictionary()


def path(clip: Clip, joint: int, point: Floats | None = None) -> Floats:
    """(F, 3) where a joint is in the world, or a `point` (3,) in its own space."""
    axes, origins = _placed(clip, joint)
    moved: Floats = origins if point is None else origins + np.einsum("ijf,j->if", axes, point)
    return moved.T


def _placed(clip: Clip, joint: int) -> tuple[Floats, Floats]:
    """(3, 3, F) and (3, F): frames come last, so that numpy works along them."""
    known = _KNOWN.setdefault(clip, {})
    for link in reversed([joint, *clip.skeleton.ancestors(joint)]):
        if link in known:
            continue
        turns = np.moveaxis(quat.to_matrix(np.asfortranarray(clip.rotations[:, link])), 0, -1)
        axes = np.ascontiguousarray(turns) * np.ascontiguousarray(clip.scales[:, link].T)
        origins = np.ascontiguousarray(clip.translations[:, link].T)
        if (parent := int(clip.skeleton.parents[link])) >= 0:
            above, start = known[parent]
            origins = start + np.einsum("ijf,jf->if", above, origins)
            axes = np.einsum("ijf,jkf->ikf", above, axes)
        origins.flags.writeable = False
        known[link] = axes, origins
    return known[joint]
