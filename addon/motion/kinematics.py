"""From local transforms to world space, and back."""

from weakref import WeakKeyDictionary

import numpy as np

from . import quat
from .arrays import Floats, Ints, length
from .clip import Clip
from .skeleton import Skeleton

# Clips and skeletons are immutable, and many checks ask for the same positions.
_POSITIONS: WeakKeyDictionary[Clip, Floats] = WeakKeyDictionary()
_SIZES: WeakKeyDictionary[Skeleton, float] = WeakKeyDictionary()
_REST: WeakKeyDictionary[Skeleton, Floats] = WeakKeyDictionary()


def compose(translations: Floats, rotations: Floats, scales: Floats) -> Floats:
    """(..., 4, 4) matrices that scale, then turn, then move."""
    matrices = np.zeros((*rotations.shape[:-1], 4, 4))
    matrices[..., :3, :3] = quat.to_matrix(rotations) * scales[..., None, :]
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Translations, rotations and scales of (..., 4, 4). A mirror negates all three scales."""
    linear = matrices[..., :3, :3]
    scales = length(np.swapaxes(linear, -1, -2))
    scales = np.where(np.linalg.det(linear)[..., None] < 0, -scales, scales)
    flat = np.abs(scales)[..., None, :] < 1e-12
    axes = np.where(flat, np.eye(3), linear / np.where(flat, 1.0, scales[..., None, :]))
    return matrices[..., :3, 3].copy(), quat.from_matrix(axes), scales


def accumulate(parents: Ints, local: Floats) -> Floats:
    """World matrices from local ones, both (..., J, 4, 4)."""
    world = local.copy()
    worlds, locals_ = world.swapaxes(0, -3), local.swapaxes(0, -3)
    for joint, parent in enumerate(parents.tolist()):
        if parent >= 0:
            np.matmul(worlds[parent], locals_[joint], out=worlds[joint])
    return world


def localize(parents: Ints, world: Floats) -> Floats:
    """Local matrices from world ones, both (..., J, 4, 4). A collapsed parent is no error."""
    above = np.where((parents < 0)[:, None, None], np.eye(4), world[..., parents, :, :])
    collapsed = np.abs(np.linalg.det(above)) < 1e-30
    inverse = np.linalg.inv(np.where(collapsed[..., None, None], np.eye(4), above))
    if collapsed.any():
        inverse[collapsed] = np.linalg.pinv(above[collapsed])
    result: Floats = inverse @ world
    return result


def world_matrices(clip: Clip) -> Floats:
    """(F, J, 4, 4)."""
    local = compose(clip.translations, clip.rotations, clip.scales)
    return accumulate(clip.skeleton.parents, local)


def world_positions(clip: Clip) -> Floats:
    """(F, J, 3) in metres, read-only, and computed once for each clip."""
    if clip not in _POSITIONS:
        positions = world_matrices(clip)[..., :3, 3].copy()
        positions.flags.writeable = False
        _POSITIONS[clip] = positions
    return _POSITIONS[clip]


def joint_matrices(clip: Clip, joint: int) -> Floats:
    """(F, 4, 4) of one joint, without the cost of all the others."""
    line = [*clip.skeleton.ancestors(joint)[::-1], joint]
    local = compose(clip.translations[:, line], clip.rotations[:, line], clip.scales[:, line])
    return accumulate(np.arange(len(line)) - 1, local)[:, -1]


def world_tips(clip: Clip) -> Floats:
    """(F, J, 3) where each bone ends; the joint itself where its tip is unknown."""
    return transform(world_matrices(clip), clip.skeleton.tips)


def world_rotations(parents: Ints, rotations: Floats) -> Floats:
    """World rotations from local ones, both (..., J, 4). Scale plays no part."""
    world = np.array(rotations)
    for joint, parent in enumerate(parents.tolist()):
        if parent >= 0:
            world[..., joint, :] = quat.mul(world[..., parent, :], rotations[..., joint, :])
    return world


def local_rotations(parents: Ints, world: Floats) -> Floats:
    """The inverse of `world_rotations`."""
    above = np.where((parents < 0)[:, None], quat.IDENTITY, world[..., parents, :])
    return quat.mul(quat.conj(above), world)


def transform(matrices: Floats, points: Floats) -> Floats:
    """Points (..., 3) through matrices (..., 4, 4)."""
    turned: Floats = np.einsum("...ij,...j->...i", matrices[..., :3, :3], points)
    return turned + matrices[..., :3, 3]


def rest_matrices(skeleton: Skeleton) -> Floats:
    """(J, 4, 4) in world space, read-only."""
    if skeleton not in _REST:
        local = compose(skeleton.translations, skeleton.rotations, skeleton.scales)
        world = accumulate(skeleton.parents, local)
        world.flags.writeable = False
        _REST[skeleton] = world
    return _REST[skeleton]


def rest_positions(skeleton: Skeleton) -> Floats:
    """(J, 3) in world space."""
    return rest_matrices(skeleton)[:, :3, 3]


def size_m(skeleton: Skeleton) -> float:
    """The longest side of the box around the bones at rest: a human's height, a fox's length."""
    if skeleton not in _SIZES:
        chosen = skeleton.is_bone if skeleton.is_bone.any() else np.ones(len(skeleton), dtype=bool)
        tips = transform(rest_matrices(skeleton), skeleton.tips)
        points = np.concatenate([rest_positions(skeleton)[chosen], tips[chosen]])
        _SIZES[skeleton] = float(np.ptp(points, axis=0).max()) if len(points) else 0.0
    return _SIZES[skeleton]
