"""The points of each foot that can touch the floor, and where the floor is."""

import numpy as np

from . import kinematics, quat
from .arrays import Floats, length
from .clip import Clip
from .roles import Limb, Roles

HUMAN_LEG_M = 0.9
HUMAN_HEIGHT_M = 1.7


def body_scale(clip: Clip, roles: Roles) -> float:
    """The character's size over an adult's: by its legs, or by its whole body if it has none.

    Every length and speed that is stated for a person is multiplied by this.
    """
    poses = kinematics.world_positions(clip)[:: max(1, len(clip) // 16)]
    legs = []
    for leg in roles.legs:
        top = 0 if leg.upper is None else leg.chain.index(leg.upper)
        chain = [*leg.chain[top:], *([] if leg.toe is None else [leg.toe])]
        legs.append(np.median(length(np.diff(poses[:, chain], axis=1)).sum(axis=1)))
    body = kinematics.size_m(clip.skeleton) / HUMAN_HEIGHT_M
    by_legs = float(np.mean(legs)) / HUMAN_LEG_M if legs else 0.0
    if by_legs > 0.15 * body:
        return by_legs
    return body if body > 1e-9 else 1.0


def foot_points(clip: Clip, leg: Limb) -> Floats:
    """(F, P, 3) in world space: the ankle, every bone below it, and the ends of the last ones."""
    skeleton = clip.skeleton
    joints = [j for j in skeleton.subtree(leg.end) if skeleton.is_bone[j] or j == leg.end]
    points = [kinematics.world_positions(clip)[:, joints]]
    for joint in joints:
        if not skeleton.children[joint] and skeleton.tips[joint].any():
            points.append(_tip(clip, joint)[:, None])
    return np.concatenate(points, axis=1)


def _tip(clip: Clip, joint: int) -> Floats:
    point: Floats = clip.skeleton.tips[joint]
    for link in (joint, *clip.skeleton.ancestors(joint)):
        turned = quat.rotate(clip.rotations[:, link], clip.scales[:, link] * point)
        point = clip.translations[:, link] + turned
    return point


def expected_floor_m(clip: Clip, roles: Roles, lowest: Floats, scale: float) -> float:
    """Where the floor should be: at 0, unless the rig is built around its hips and stays there.

    `lowest` (F,) is the height of the lowest point of any foot.
    """
    if not roles.legs:
        return 0.0
    rest = Clip.at_rest(clip.skeleton)
    sole = min(float(foot_points(rest, leg)[..., 2].min()) for leg in roles.legs)
    hips = float(np.median(kinematics.world_positions(clip)[:, roles.pelvis, 2]))
    hanging = float(np.median(lowest)) < -0.5 * scale and abs(hips) < 0.25 * scale
    if not hanging:
        return 0.0
    standing = float(np.quantile(lowest, 0.15))
    return sole if abs(sole - standing) < 0.1 * scale else standing


def ground_m(lowest: Floats, floor_m: float, scale: float) -> float:
    """The height on which the feet do stand, given `lowest` (F,), the lowest point of any foot."""
    near = np.abs(lowest - floor_m) < 0.04 * scale
    if near.mean() >= 0.25:
        return float(np.median(lowest[near]))
    return float(np.quantile(lowest, 0.15))
