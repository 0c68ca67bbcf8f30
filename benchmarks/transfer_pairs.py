"""Mesh pairs with a known true map, for the transfer benchmarks. Needs the `bpy` module.

A character is fused into one dense surface. Each shape gives it other proportions and a pose,
is reduced on its own to about 5,000 vertices, and is turned and scaled at random. Two shapes
then share no vertex, and the dense surface says which of their vertices belong together.
"""

from __future__ import annotations

import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from motionwright.skin.maps.geodesics import geodesic_error_pct
from motionwright.skin.maps.surface import Surface

DATA = (
    Path(os.environ.get("MOTIONWRIGHT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    / "data"
)
CHARACTERS = {
    "cesium": "khronos/CesiumMan/CesiumMan.glb",
    "horse": "mesh2motion/horse-animations.glb",
    "fox": "mesh2motion/fox-animations.glb",
    "man": "mesh2motion/human-male.glb",
    "woman": "mesh2motion/human-female.glb",
}
HUMAN_ACTIONS = "mesh2motion/human-addon-animations.glb"
DENSE_VERTICES = 22_000
PROPORTION_CHANGE = 0.15


@dataclass(frozen=True)
class Character:
    """A fused surface of N vertices, bound to J joints (parents first), with P poses."""

    vertices: Any  # (N, 3)
    triangles: Any  # (T, 3)
    weights: Any  # (N, J)
    names: list[str]
    parents: Any  # (J,)
    heads: Any  # (J, 3)
    poses: Any  # (P, J, 3, 3), each joint's turn from rest in world space


@dataclass(frozen=True)
class Shape:
    """One side of a pair."""

    vertices: Any  # (V, 3)
    triangles: Any  # (T, 3)
    dense_of_vertex: Any  # (V,)
    vertex_of_dense: Any  # (N,)

    @property
    def surface(self) -> Surface:
        return Surface(self.vertices, self.triangles)


def true_map(source: Shape, target: Shape) -> Any:
    """The source vertex of each target vertex."""
    return source.vertex_of_dense[target.dense_of_vertex]


def error_pct(source: Shape, target: Shape, found: Any) -> float:
    """The mean geodesic error of a vertex map, over every fifth vertex of the target."""
    truth = true_map(source, target)
    return float(geodesic_error_pct(source.surface, found[::5], truth[::5]).mean())


@contextmanager
def quiet() -> Iterator[None]:
    """Without the importer's log."""
    logging.disable(logging.INFO)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def modified(vertices: Any, triangles: Any, kind: str, **settings: float) -> tuple[Any, Any]:
    """The mesh after one of Blender's modifiers."""
    import bpy

    mesh = bpy.data.meshes.new("scratch")
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    holder = bpy.data.objects.new("scratch", mesh)
    bpy.context.scene.collection.objects.link(holder)
    modifier = holder.modifiers.new("scratch", kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    result = arrays(holder.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    bpy.data.objects.remove(holder)
    bpy.data.meshes.remove(mesh)
    return result


def arrays(mesh: Any) -> tuple[Any, Any]:
    """A Blender mesh's vertices and triangles."""
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return vertices.astype(float), triangles.astype(np.int64)


def face_vectors(vertices: Any, triangles: Any) -> Any:
    """Each triangle's normal, as long as its area."""
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def adjacency(triangles: Any) -> Any:
    """Which vertices share an edge."""
    size = triangles.max() + 1
    ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    return coo_matrix((np.ones(triangles.size), ends), shape=(size, size)).tocsr()


def fuse(vertices: Any, triangles: Any, count: int = DENSE_VERTICES) -> tuple[Any, Any]:
    """One closed surface of about `count` vertices, from Blender's voxel remesher."""
    area = np.linalg.norm(face_vectors(vertices, triangles), axis=1).sum()
    dense, faces = modified(vertices, triangles, "REMESH", voxel_size=np.sqrt(1.3 * area / count))
    _, piece = connected_components(adjacency(faces), directed=False)
    kept = piece == np.bincount(piece).argmax()
    return dense[kept], (np.cumsum(kept) - 1)[faces[kept[faces[:, 0]]]]


def spread(values: Any, mesh: tuple[Any, Any], dense: Any, faces: Any, rounds: int) -> Any:
    """A mesh's per-vertex values at its points nearest to the dense surface, then smoothed."""
    vertices, triangles = mesh
    random = np.random.default_rng(0)
    areas = np.linalg.norm(face_vectors(vertices, triangles), axis=1)
    corners = triangles[random.choice(len(areas), 4 * len(dense), p=areas / areas.sum())]
    shares = random.dirichlet([1, 1, 1], len(corners))
    found = cKDTree(np.einsum("nc,nci->ni", shares, vertices[corners])).query(dense)[1]
    values = np.einsum("nc,nci->ni", shares[found], values[corners[found]])
    graph = adjacency(faces)
    for _ in range(rounds):
        values = graph @ values / np.asarray(graph.sum(axis=1))
    return values


def import_body(path: str) -> Any:
    """Import a glTF file and return its skinned mesh."""
    import bpy

    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(DATA / path))
    added = set(bpy.data.objects) - before
    return next(item for item in added if item.type == "MESH" and item.vertex_groups)


def load_character(path: str, pose_count: int) -> Character:
    """Import a rigged file, fuse its mesh, and sample poses across its actions."""
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    body = import_body(path)
    rig = body.find_armature()
    if not bpy.data.actions:
        import_body(HUMAN_ACTIONS)
        rig.animation_data_create()
    bones = list(rig.pose.bones)
    names = [bone.name for bone in bones]
    vertices, triangles = arrays(body.data)
    to_rig = np.array(rig.matrix_world.inverted() @ body.matrix_world)
    vertices = vertices @ to_rig[:3, :3].T + to_rig[:3, 3]
    weights = np.zeros((len(vertices), len(names)))
    for vertex in body.data.vertices:
        for item in vertex.groups:
            weights[vertex.index, names.index(body.vertex_groups[item.group].name)] = item.weight
    random = np.random.default_rng(len(vertices))
    actions = [bpy.data.actions[index] for index in random.permutation(len(bpy.data.actions))]
    poses = []
    for index in range(pose_count):
        action = rig.animation_data.action = actions[index % len(actions)]
        rig.animation_data.action_slot = action.slots[0]
        bpy.context.scene.frame_set(int(random.uniform(*action.frame_range)))
        turns = [bone.matrix @ bone.bone.matrix_local.inverted() for bone in bones]
        poses.append([np.array(turn.to_quaternion().to_matrix()) for turn in turns])
    parents = np.array([names.index(bone.parent.name) if bone.parent else -1 for bone in bones])
    heads = np.array([bone.bone.head_local for bone in bones])
    weights /= weights.sum(axis=1, keepdims=True)
    dense, faces = fuse(vertices, triangles)
    weights = spread(weights, (vertices, triangles), dense, faces, rounds=8)
    return Character(dense, faces, weights, names, parents, heads, np.array(poses))


def deform(character: Character, pose: Any, seed: int, change: float = PROPORTION_CHANGE) -> Any:
    """The dense surface in `pose`, each bone longer and thicker by up to `change`."""
    heads, parents = character.heads, character.parents
    joints, transforms = heads.copy(), np.empty((len(heads), 3, 3))
    result = np.zeros_like(character.vertices)
    for joint, name in enumerate(character.names):
        both_sides = re.sub(r"[._][lr]$", "", name.lower()).encode()
        random = np.random.default_rng([seed, zlib.crc32(both_sides)])
        length, girth = 1 + random.uniform(-change, change, 2)
        axis = (heads[parents == joint] - heads[joint]).sum(axis=0)
        axis /= max(np.linalg.norm(axis), 1e-9)
        stretch = girth * np.eye(3) + (length - girth) * np.outer(axis, axis)
        transforms[joint] = pose[joint] @ stretch
        if (parent := parents[joint]) >= 0:
            joints[joint] = joints[parent] + transforms[parent] @ (heads[joint] - heads[parent])
        moved = (character.vertices - heads[joint]) @ transforms[joint].T + joints[joint]
        result += character.weights[:, joint, None] * moved
    return result


def with_normals(vertices: Any, triangles: Any, reach: float) -> Any:
    """Positions and normals side by side, so that touching limbs are not taken for each other."""
    normals = np.zeros_like(vertices)
    np.add.at(normals, triangles, face_vectors(vertices, triangles)[:, None])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return np.hstack([vertices, reach * normals])


def remesh(dense: Any, faces: Any, seed: int, count: int = 5000) -> Shape:
    """Reduce a posed surface to about `count` vertices, then turn and scale it at random."""
    random = np.random.default_rng(seed)
    ratio = count * random.uniform(0.95, 1.05) / len(dense)
    vertices, triangles = modified(dense, faces, "DECIMATE", ratio=ratio)
    reach = 0.01 * np.sqrt(np.linalg.norm(face_vectors(dense, faces), axis=1).sum())
    before, after = with_normals(dense, faces, reach), with_normals(vertices, triangles, reach)
    turned = Rotation.random(random_state=seed).apply(vertices) * 10 ** random.uniform(-1, 1)
    return Shape(
        turned, triangles, cKDTree(before).query(after)[1], cKDTree(after).query(before)[1]
    )


def shapes(name: str, count: int) -> list[Shape]:
    """`count` shapes of one of the `CHARACTERS`."""
    character = load_character(CHARACTERS[name], count)
    return [
        remesh(deform(character, pose, seed), character.triangles, seed)
        for seed, pose in enumerate(character.poses)
    ]
