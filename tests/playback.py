"""The judge of baked skins: Blender's own importers and its own playback, with none of our code."""

import bpy
import numpy as np
from scipy.spatial import KDTree


def load(path, fps=30):
    """Make the file the scene, and give its largest mesh."""
    path = str(path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    if path.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path)
    elif path.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    elif path.endswith(".abc"):
        bpy.ops.wm.alembic_import(filepath=path, as_background_job=False)
    else:
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
    meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get()]
    return max(meshes, key=lambda obj: len(obj.data.vertices))


def positions(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty(3 * len(evaluated.data.vertices), dtype=np.float32)
    evaluated.data.vertices.foreach_get("co", points)
    matrix = np.array(evaluated.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def play(obj, frames):
    """(F, V, 3) in the world."""
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        poses.append(positions(obj))
    return np.array(poses)


def at_rest(obj):
    armature = obj.find_armature().data
    armature.pose_position = "REST"
    points = positions(obj)
    armature.pose_position = "POSE"
    return points


def use_action(obj, name):
    """Play the clip of this name alone on the mesh's armature."""
    rig = obj.find_armature()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    action = bpy.data.actions.get(name) or next(
        action for action in bpy.data.actions if name in action.name.split("|")
    )
    rig.animation_data.use_nla = False
    rig.animation_data.action = action
    rig.animation_data.action_slot = next(s for s in action.slots if s.target_id_type == "OBJECT")
    return action


def counterparts(obj, rest):
    """For each of the source's rest positions, its vertex in a file that may split and reorder."""
    gaps, order = KDTree(at_rest(obj)).query(rest)
    assert gaps.max() < 1e-4 * np.ptp(rest), "the rest shapes differ"
    return order


def error_pct(poses, targets, rest):
    """RMS distance in % of the rest mesh's diagonal."""
    distance = np.sqrt(np.square(poses - targets).sum(axis=-1).mean())
    return 100 * distance / np.linalg.norm(np.ptp(rest, axis=0))


def file_error_pct(path, targets, fps=30, rest=None):
    """The error of an exported file, which starts on frame 0, against (F, V, 3) targets."""
    rest = targets[0] if rest is None else rest
    obj = load(path, fps)
    return error_pct(play(obj, range(len(targets)))[:, counterparts(obj, rest)], targets, rest)
