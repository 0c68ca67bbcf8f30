"""Blender's importers, made to agree.

Each leaves the scene at the file's rate, with time 0 on frame 0, and each of the file's
animations on NLA tracks of its name, the first one assigned.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..errors import MotionwrightError
from ..formats import bvh_read, gltf_read
from ..formats.options import ReadOptions, require_within_limits
from ..formats.selection import EVERY, NoAnimation
from ..motion import kinematics, quat
from . import actions, armatures, takes, write


def has_operator(name: str) -> bool:
    group, _, member = name.partition(".")
    return member in dir(getattr(bpy.ops, group))


def operate(name: str, **settings: object) -> None:
    """Run an importer or exporter, such as "wm.usd_import", with the settings that it knows."""
    group, _, member = name.partition(".")
    if not has_operator(name):
        raise MotionwrightError(f"this build of Blender {bpy.app.version_string} has no {name}")
    operator = getattr(getattr(bpy.ops, group), member)
    known = operator.get_rna_type().properties.keys()
    try:
        result = operator(**{key: value for key, value in settings.items() if key in known})
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = next((line for line in reversed(lines) if not line.startswith("Location:")), "")
        reason = cause.removeprefix("Error: ").strip()
        raise MotionwrightError(f"Blender {bpy.app.version_string} says: {reason}") from None
    if "FINISHED" not in result:
        raise MotionwrightError(f"Blender {bpy.app.version_string} gave up in {name}")


def fbx(path: Path, options: ReadOptions) -> None:
    if not has_operator("wm.fbx_import"):
        python_fbx(path)
        return
    operate("wm.fbx_import", filepath=str(path), anim_offset=0.0)
    owners: dict[Any, actions.Owner] = {(owner.id_type, owner.name): owner for owner in _owners()}
    for action in sorted(bpy.data.actions, key=lambda action: action.session_uid):
        for slot in action.slots:
            if owner := owners.get((slot.target_id_type, slot.name_display)):
                actions.stash(owner, action, action.name)


def python_fbx(path: Path) -> None:
    """The only importer before Blender 4.5. It makes an action for each object, take and layer."""
    with _noting_takes() as made:
        operate("import_scene.fbx", filepath=str(path), anim_offset=0.0)
    owners = sorted(_owners(), key=lambda owner: -len(owner.name))
    for name, parts in made:
        left = list(owners)
        for action in parts:
            for owner in left:
                if action.name.startswith(f"{owner.name}|"[:59]) and actions.curves(action, owner):
                    actions.stash(owner, action, name)
                    left.remove(owner)
                    break
    for take in takes.of_scene()[0]:
        for owner, action in take.plays.items():
            first = action == take.action
            action.name = take.name if first else takes.part_name(take.action, owner)


@contextmanager
def _noting_takes() -> Iterator[list[tuple[str, list[Any]]]]:
    """Each take's name and actions. An action's own name is cut at 63 bytes, and cannot tell."""
    module: Any = import_module("io_scene_fbx.import_fbx")
    read_all = module.blen_read_animations
    made: list[tuple[str, list[Any]]] = []

    def read_each(stack_template: Any, layer_template: Any, stacks: Any, *rest: Any) -> None:
        for key, stack in stacks.items():
            before = set(bpy.data.actions)
            read_all(stack_template, layer_template, {key: stack}, *rest)
            new = sorted(set(bpy.data.actions) - before, key=lambda action: action.session_uid)
            made.append((module.elem_name_ensure_class(stack[0][0], b"AnimStack"), new))

    module.blen_read_animations = read_each
    try:
        yield made
    finally:
        module.blen_read_animations = read_all


def gltf(path: Path, options: ReadOptions) -> None:
    with suppress(NoAnimation):
        # The importer keeps the scene's rate, and mishandles one that is not whole.
        actions.set_scene_fps(round(max(c.fps for c in gltf_read.read(path, EVERY, options))))
    operate("import_scene.gltf", filepath=str(path), disable_bone_shape=True)


def bvh(path: Path, options: ReadOptions) -> None:
    """With our own reader, which knows more dialects and infers the units and the up axis."""
    clip = bvh_read.read(path, options)
    actions.set_scene_fps(clip.fps)
    obj = armatures.build_armature(clip.skeleton)
    actions.stash(obj, write.write_action(obj, clip, clip.name), clip.name)


def usd(path: Path, options: ReadOptions) -> None:
    if has_operator("wm.usd_import"):
        actions.set_scene_fps(_usd_rate(path))
    operate("wm.usd_import", filepath=str(path), set_frame_range=True, read_mesh_attributes=False)
    _bake_transform_caches()
    for owner in _owners():
        if action := actions.assigned(owner):
            actions.stash(owner, action, path.stem)


def alembic(path: Path, options: ReadOptions) -> None:
    if rate := _alembic_rate(path):
        actions.set_scene_fps(rate)
    operate("wm.alembic_import", filepath=str(path), set_frame_range=True, as_background_job=False)


def mesh(path: Path, options: ReadOptions) -> None:
    operate(f"wm.{path.suffix.lower()[1:]}_import", filepath=str(path))


def _owners() -> list[actions.Owner]:
    return takes.owners(bpy.data.objects)


def _usd_rate(path: Path) -> float:
    """Time codes in a second. The importer makes each one a frame, and keeps the scene's rate."""
    try:
        sdf = import_module("pxr.Sdf")
    except ImportError:
        getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
        sdf = import_module("pxr.Sdf")
    try:
        layer = sdf.Layer.OpenAsAnonymous(str(path), metadataOnly=True)
    except RuntimeError:
        layer = None
    if layer is None:
        raise MotionwrightError("not a valid USD file")
    rate = layer.timeCodesPerSecond if layer.HasTimeCodesPerSecond() else layer.framesPerSecond
    if not 0 < rate < 32768:
        raise MotionwrightError(f"{rate:g} time codes in a second is no rate that Blender can use")
    return float(rate)


def _bake_transform_caches() -> None:
    """USD's moving transforms arrive as constraints that read the file: make them actions."""
    scene: Any = bpy.context.scene
    caches = [(o, c) for o in scene.objects for c in o.constraints if c.type == "TRANSFORM_CACHE"]
    if not caches:
        return
    require_within_limits(scene.frame_end - scene.frame_start + 1, len(caches))
    frames = np.arange(scene.frame_start, scene.frame_end + 1, dtype=float)
    matrices = np.empty((len(caches), len(frames), 4, 4))
    for column, frame in enumerate(frames):
        scene.frame_set(int(frame))
        matrices[:, column] = [obj.matrix_local for obj, _ in caches]
    for (obj, cache), local in zip(caches, matrices, strict=True):
        obj.constraints.remove(cache)
        obj.matrix_parent_inverse.identity()
        obj.rotation_mode = "QUATERNION"
        action = actions.assigned(obj) or actions.new_action(obj.name)
        moves, turns, scales = kinematics.decompose(local)
        parts = {"location": moves, "rotation_quaternion": quat.unroll(turns), "scale": scales}
        for channel, values in parts.items():
            actions.add_curves(action, obj, channel, frames, values)
        actions.assign(obj, action)
    scene.frame_set(scene.frame_start)


def _alembic_rate(path: Path) -> float | None:
    """The rate of an Ogawa archive's longest time sampling, which Blender does not show."""
    with path.open("rb") as stream, suppress(struct.error, OSError, ValueError, OverflowError):

        def unpack(layout: str, at: int | None = None) -> Any:
            if at is not None:
                stream.seek(at)
            return struct.unpack(layout, stream.read(struct.calcsize(layout)))

        magic, root = unpack("<5s3xQ")
        if magic != b"Ogawa":
            return None
        # The root group lists its children after their count; the fifth holds the samplings.
        start = unpack("<Q", root + 8 + 4 * 8)[0] & ~(1 << 63)
        end = start + 8 + unpack("<Q", start)[0]
        samplings = []
        while stream.tell() < end:
            samples, cycle_s, in_cycle = unpack("<IdI")
            stream.seek(8 * in_cycle, 1)
            if samples > 1 and 1e-3 < cycle_s < 1:
                samplings.append((samples, round(in_cycle / cycle_s, 3)))
        return float(max(samplings)[1]) if samplings else None
    return None
