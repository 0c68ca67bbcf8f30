"""How each joint's own keys change from frame to frame. K counts the joints that move."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from ..motion import bone_names, kinematics, quat
from ..motion.arrays import Bools, Floats, Ints, length
from ..motion.clip import Clip
from ..motion.roles import Roles
from ..motion.skeleton import Skeleton

Kind = Literal["rotation", "translation", "scale"]

UNITS: dict[Kind, str] = {"rotation": "deg", "translation": "cm", "scale": "%"}
SIGNS: dict[Kind, str] = {"rotation": "°", "translation": " cm", "scale": "%"}


@dataclass(frozen=True, eq=False)
class Channel:
    kind: Kind
    joints: Ints
    """(K,)."""
    steps: Floats
    """(F - 1, K, 3) per frame, in the parent's axes: degrees, centimetres of the world, percent."""


_CHANNELS: WeakKeyDictionary[Clip, tuple[Channel, ...]] = WeakKeyDictionary()


def channels(clip: Clip) -> tuple[Channel, ...]:
    """The kinds of key that change in this clip."""
    if clip not in _CHANNELS:
        _CHANNELS[clip] = tuple(channel for channel in _measure(clip) if len(channel.joints))
    return _CHANNELS[clip]


def parent_scales(skeleton: Skeleton) -> Floats:
    """(J,) metres of the world in one unit of each joint's translation."""
    own = length(np.swapaxes(kinematics.rest_matrices(skeleton)[:, :3, :3], 1, 2)).mean(axis=1)
    return np.where(skeleton.parents < 0, 1.0, own[skeleton.parents])


def body_joints(skeleton: Skeleton, roles: Roles) -> Bools:
    """(J,) the joints whose motion shows: not a rig's controls, nor the props beside it."""
    controls = np.array([bone_names.parse(name).is_control for name in skeleton.names])
    body: Bools = skeleton.is_bone & ~controls
    if not body.any():
        return np.ones(len(skeleton), dtype=bool)
    for joint in reversed(range(len(skeleton))):
        if body[joint] and skeleton.parents[joint] >= 0:
            body[skeleton.parents[joint]] = True
    body[roles.pelvis] = True
    return body


def _measure(clip: Clip) -> list[Channel]:
    # Two keys at almost one time are how exporters write a step, so they count as one.
    frames = np.maximum(np.diff(clip.times) * clip.fps, 0.5)[:, None, None]

    def moving(values: Floats) -> Ints:
        return np.flatnonzero((np.abs(values - values[0]).max(axis=0) > 1e-7).any(axis=1))

    turning, shifting, scaling = map(moving, (clip.rotations, clip.translations, clip.scales))
    turns = clip.rotations[:, turning]
    degrees = np.degrees(quat.to_rotvec(quat.mul(turns[1:], quat.conj(turns[:-1]))))
    to_cm = 100 * parent_scales(clip.skeleton)[shifting, None]
    to_pct = 100 / np.maximum(np.abs(clip.scales[:, scaling]).mean(axis=0), 1e-12)
    return [
        Channel("rotation", turning, degrees / frames),
        Channel(
            "translation",
            shifting,
            np.diff(clip.translations[:, shifting], axis=0) * to_cm / frames,
        ),
        Channel("scale", scaling, np.diff(clip.scales[:, scaling], axis=0) * to_pct / frames),
    ]
