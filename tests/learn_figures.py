"""Clips for the tests of the bridge and of augmentation."""

from dataclasses import replace
from functools import cache

import numpy as np

from motionwright.jobs.load import load
from motionwright.motion import kinematics, quat, resample
from motionwright.motion.clip import Clip
from motionwright.motion.skeleton import Skeleton

from support import shared

REAL = {
    "knight": ("kaykit/Knight.glb", "1H_Melee_Attack_Chop"),
    "fox": ("khronos/Fox/Fox.gltf", "Run"),
    "other fox": ("mesh2motion/fox-animations.glb", None),
    "fbx": ("ufbx/maya_kenney_character_7700_binary.fbx", None),
}
_TRUNK = [
    ("root", None, (0, 0, 0)),
    ("hips", "root", (0, 0, 1)),
    ("spine", "hips", (0, 0.02, 1.3)),
    ("head", "spine", (0, 0, 1.6)),
]
_SIDE = [
    ("upperarm", "spine", (0.2, 0, 1.45)),
    ("forearm", "upperarm", (0.45, 0.03, 1.4)),
    ("hand", "forearm", (0.7, 0, 1.35)),
    ("thigh", "hips", (0.1, 0, 0.95)),
    ("shin", "thigh", (0.1, -0.03, 0.5)),
    ("foot", "shin", (0.1, 0, 0.08)),
    ("toe", "foot", (0.12, -0.15, 0)),
    ("foot_ik", "root", (0.1, 0, 0.08)),
]


@cache
def real(name):
    path, clip = REAL[name]
    if name == "fbx":
        import pytest

        pytest.importorskip("bpy", reason="FBX is read by Blender")
    return resample.uniform(load(shared(f"data/{path}"), clip))


def figure(seed=0, frames=12, parents=None):
    """A symmetric body with IK controls and random bone axes, whose pelvis moves under its root.

    `parents` gives some bones another parent, or None.
    """
    rng = np.random.default_rng(seed)
    rows, sided = list(_TRUNK), {name for name, *_ in _SIDE}
    for side, x in (("l", 1), ("r", -1)):
        rows += [
            (f"{name}_{side}", f"{up}_{side}" if up in sided else up, np.multiply(at, (x, 1, 1)))
            for name, up, at in _SIDE
        ]
    names = [name for name, *_ in rows]
    above = [(parents or {}).get(name, up) for name, up, _ in rows]
    above = np.array([-1 if up is None else names.index(up) for up in above])
    axes = quat.normalize(rng.normal(size=(len(rows), 4)))
    world = kinematics.compose(np.array([at for *_, at in rows]), axes, np.ones((len(rows), 3)))
    moves, turns, _ = kinematics.decompose(kinematics.localize(above, world))
    rest = Clip.at_rest(Skeleton.of(names, above, moves, turns), frames)
    swing = np.cumsum(rng.normal(0, 0.15, (frames, len(rows), 3)), axis=0)
    swing[:, 0] = 0
    slide = np.zeros_like(swing)
    for name in ("hips", "foot_ik_l"):
        slide[:, names.index(name)] = np.cumsum(rng.normal(0, 0.1, (frames, 3)), axis=0)
    rotations = quat.mul(rest.rotations, quat.from_rotvec(swing))
    return replace(rest, translations=rest.translations + slide, rotations=rotations)


def with_rest(clip, name, turn):
    """The same motion, with one bone's rest rotation turned by the rotation vector `turn`."""
    rotations, joint = clip.skeleton.rotations.copy(), clip.skeleton.index(name)
    rotations[joint] = quat.mul(quat.from_rotvec(np.array(turn, dtype=float)), rotations[joint])
    return replace(clip, skeleton=replace(clip.skeleton, rotations=rotations))


def with_channel(clip, channel, name, change):
    values, joint = getattr(clip, channel).copy(), clip.skeleton.index(name)
    values[:, joint] = change(values[:, joint])
    return replace(clip, **{channel: values})


def in_object(clip, move=(0, 0, 0), turn=(0, 0, 0), scale=(1, 1, 1)):
    """The clip inside a still object, as an armature has it."""
    rest, rotation = clip.skeleton, quat.from_rotvec(np.array(turn, dtype=float))
    own = {"translations": move, "rotations": rotation, "scales": scale}
    skeleton = Skeleton(
        ("Armature", *rest.names),
        np.append(-1, rest.parents + 1),
        *(np.vstack([value, getattr(rest, name)]) for name, value in own.items()),
        np.vstack([np.zeros(3), rest.tips]),
        np.append(False, rest.is_bone),
    )
    channels = {name: np.insert(getattr(clip, name), 0, value, 1) for name, value in own.items()}
    return replace(clip, skeleton=skeleton, **channels)


def other_side(names):
    """Each bone's partner, by the spellings of the test rigs alone."""
    swaps = (("_l", "_r"), (".l", ".r"), ("_L", "_R"), ("Left", "Right"), (" L ", " R "))

    def plain(name):
        return name.rpartition("_")[0] if name.startswith("b_") else name  # the fox's numbers

    stems = [plain(name) for name in names]

    def partner(stem):
        ways = [way for pair in swaps for way in (pair, pair[::-1])]
        others = (b.join(stem.rsplit(a, 1)) for a, b in ways if a in stem)
        return next((other for other in others if other in stems), stem)

    return np.array([stems.index(partner(stem)) for stem in stems])


def with_bone(clip, name, parent, reach):
    """The clip with one more bone, `reach` from its parent at rest, in the world's axes."""
    rest, above = clip.skeleton, clip.skeleton.index(parent)
    offset = np.linalg.solve(kinematics.rest_matrices(rest)[above, :3, :3], reach)
    own = {"translations": offset, "rotations": quat.IDENTITY, "scales": np.ones(3)}
    parts = {key: np.vstack([getattr(rest, key), value]) for key, value in own.items()}
    skeleton = Skeleton.of((*rest.names, name), np.append(rest.parents, above), **parts)
    channels = {key: np.insert(getattr(clip, key), len(rest), v, 1) for key, v in own.items()}
    return replace(clip, skeleton=skeleton, **channels)
