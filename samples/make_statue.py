"""python samples/make_statue.py [FOLDER]: write statue.glb, a target for `transfer`. Needs `bpy`.

It is the walker of walk.glb with a heavier build, in another pose, as a new mesh with no rig.
"""

import math
import os
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

# Turns about the world's axes, in degrees, parents first. The figure faces -Y.
POSE = (
    ("Chest", "Z", 10),
    ("Head", "Z", -20),
    ("LeftArm", "Y", -25),
    ("LeftForeArm", "Y", -60),
    ("RightArm", "Y", -58),
    ("RightForeArm", "X", -40),
    ("LeftUpLeg", "Y", -8),
    ("RightUpLeg", "X", -45),
    ("RightLeg", "X", 60),
)


def heavier(points: np.ndarray) -> np.ndarray:
    """(V, 3) with a belly and a bigger head."""
    x, y, z = points.T
    belly = 0.3 * np.exp(-(((z - 1.12) / 0.16) ** 2))
    head = 0.2 * np.clip((z - 1.53) / 0.05, 0, 1)
    return np.stack([x * (1 + 0.6 * belly + head), y * (1.12 + belly + head) - 0.08 * belly, z], 1)


def apply(body: bpy.types.Object, kind: str, **settings: object) -> None:
    modifier = body.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    bpy.ops.object.convert(target="MESH")


def main(folder: Path) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(Path(__file__).with_name("walk.glb")))
    body = next(obj for obj in bpy.data.objects if obj.vertex_groups)
    rig = body.find_armature()
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    for name, axis, degrees in POSE:
        bpy.context.view_layer.update()
        bone = rig.pose.bones[name]
        pivot = Matrix.Translation(bone.head)
        turn = Matrix.Rotation(math.radians(degrees), 4, axis)
        bone.matrix = pivot @ turn @ pivot.inverted() @ bone.matrix
    points = np.array([vertex.co for vertex in body.data.vertices])
    body.data.vertices.foreach_set("co", heavier(points).ravel())
    for obj in bpy.context.scene.objects:
        obj.select_set(obj == body)
    bpy.context.view_layer.objects.active = body
    apply(body, "REMESH", voxel_size=0.011, use_smooth_shade=True)
    apply(body, "SMOOTH", iterations=6)
    apply(body, "DECIMATE", ratio=3000 / len(body.data.vertices))
    body.vertex_groups.clear()
    body.parent = None
    body.name = body.data.name = "Statue"
    bpy.ops.export_scene.gltf(
        filepath=str(folder / "statue.glb"), use_selection=True, export_animations=False
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
    sys.stdout.flush()
    os._exit(0)  # The bpy module can hang as Python exits.
