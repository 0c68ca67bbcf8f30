"""The sample walks, ways to spoil them, and measures that share no code with the fixes."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from motionwright.jobs.load import load
from motionwright.motion import kinematics, quat

from support import SAMPLES


@cache
def sample(name="walk.glb"):
    return load(SAMPLES / name)


def turned(clip, bone, degrees, axis=(1, 0, 0)):
    """With a bone turned by `degrees`, one number or (F,)."""
    joint, turns = clip.skeleton.index(bone), clip.rotations.copy()
    turns[:, joint] = quat.mul(quat.about(axis, np.radians(degrees)), turns[:, joint])
    return replace(clip, rotations=turns)


def shifted(clip, metres, bone="Hips"):
    """With a bone moved by `metres`, (3,) or (F, 3)."""
    moves = clip.translations.copy()
    moves[:, clip.skeleton.index(bone)] += metres
    return replace(clip, translations=moves)


def ramp(clip):
    return np.linspace(0, 1, len(clip))


def keys(clip, indices):
    """Any keys in any order, one frame apart."""
    parts = ("translations", "rotations", "scales", "shape_weights")
    chosen = {part: getattr(clip, part)[indices] for part in parts}
    return replace(clip, times=np.arange(len(indices)) / clip.fps, **chosen)


def where(clip, bone):
    return kinematics.world_positions(clip)[:, clip.skeleton.index(bone)]


def apart_deg(a, b):
    """(F, J), by scipy."""
    one, other = (Rotation.from_quat(np.roll(c.rotations, -1, -1).reshape(-1, 4)) for c in (a, b))
    return np.degrees((one.inv() * other).magnitude()).reshape(a.rotations.shape[:2])


def apart_m(a, b):
    return np.abs(kinematics.world_positions(a) - kinematics.world_positions(b)).max()


def stance(clip, toe="LeftToeBase"):
    """(F - 1,) the steps in which a travelling clip's toe stands still."""
    return np.linalg.norm(np.diff(where(clip, toe), axis=0), axis=1) < 0.002


def slid_m(clip, steps, toe="LeftToeBase"):
    return np.linalg.norm(np.diff(where(clip, toe)[:, :2], axis=0), axis=1)[steps].sum()


def knee_deg(clip, side="Left"):
    hip, knee, ankle = (where(clip, side + bone) for bone in ("UpLeg", "Leg", "Foot"))
    thigh, shin = knee - hip, ankle - knee
    sine = np.linalg.norm(np.cross(thigh, shin), axis=1)
    return np.degrees(np.arctan2(sine, (thigh * shin).sum(axis=1)))
