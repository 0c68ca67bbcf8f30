"""A transfer between two files. It replaces the scene: run it in a child."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..errors import MotionwrightError
from ..files import require_file
from ..formats.mesh import is_plain_mesh, read_mesh
from ..formats.mesh_data import COLOUR, PolygonMesh
from ..formats.options import ReadOptions
from ..progress import Progress, part
from ..skin.maps.options import Carried
from ..skin.maps.request import TransferRequest, TransferResult
from . import actions, files, importers, meshes, takes, transfer
from .rig import Rig
from .transfer_body import Body


def run(request: TransferRequest, progress: Progress) -> TransferResult:
    """Open the target's file, add the source's to it, transfer, take the source out, and save."""
    if request.out and Path(request.out).suffix.lower() not in files.SAVES:
        raise MotionwrightError(
            f"cannot be written: use one of {' '.join(files.SAVES)}", request.out
        )
    progress(0, "Reading the meshes")
    if _is_blend(request.dst):
        files.open_file(request.dst, request.reading)
    else:
        files.reset()
        _add(request.dst, request.reading)
    scene: Any = bpy.context.scene
    target = _choose(list(scene.objects), request.dst_objects, request.dst)
    before = {*bpy.data.objects, *bpy.data.actions}
    source, source_names = _add_source(request)
    brought = {*bpy.data.objects, *bpy.data.actions} - before
    take_names = {take.action: take.name for take in takes.of_scene()[0]}

    found = request.match(source.surface(), target.surface(), part(progress, 0.1, 0.8))
    result = TransferResult.of(found, source_names, [obj.name for obj in target.objects])
    result = replace(result, warnings=(*source.warnings(), *target.warnings()))
    if not request.out or not request.accepts(found.distortion_pct):
        return result
    progress(0.8, "Carrying the data")
    old_rig = target.armature
    try:
        carried, copies = transfer.apply(found, source, target, request.carry)
    except MotionwrightError as error:
        raise MotionwrightError(error.message, request.dst) from None
    request.require_news(carried)
    names = {copy: take_names.get(action, action.name) for action, copy in copies.items()}
    _remove_source(target, brought, old_rig, carried)
    for copy, name in names.items():
        if name not in bpy.data.actions:
            copy.name = name
        actions.stash(target.armature, copy, name)  # type: ignore[arg-type]
    progress(0.9, "Saving")
    result = replace(result, warnings=(*result.warnings, *_lost(target, carried, request.out)))
    files.save_file(request.out, colours=True)
    return replace(result, carried=replace(carried, actions=tuple(names.values())))


def _add_source(request: TransferRequest) -> tuple[Body, list[str]]:
    """The source, and the names that its objects have in their own file."""
    scene: Any = bpy.context.scene
    if _is_blend(request.src) and require_file(request.src).samefile(request.dst):
        if not (request.src_objects and request.dst_objects):
            raise MotionwrightError(
                "within one file, give --src-object and --dst-object", request.src
            )
        source = _choose(list(scene.objects), request.src_objects, request.src)
        return source, [obj.name for obj in source.objects]
    # The source's objects must keep their names until they are chosen, and the target's for good.
    own_names = {block: block.name for block in (*bpy.data.objects, *bpy.data.actions)}
    _rename({block: f".target {index}" for index, block in enumerate(own_names)})
    source = _choose(_add(request.src, request.reading), request.src_objects, request.src)
    names = [obj.name for obj in source.objects]
    taken = set(own_names.values())
    blocks = (*bpy.data.objects, *bpy.data.actions)
    _rename({block: f"{block.name} (source)" for block in blocks if block.name in taken})
    _rename(own_names)
    return source, names


def _lost(target: Body, carried: Carried, out: str) -> list[str]:
    """A warning about the carried attributes that the exporter may leave out."""
    suffix = Path(out).suffix.lower()
    if suffix not in (".glb", ".gltf", ".fbx"):
        return []
    colours = meshes.data(target.objects[0]).color_attributes
    lost = [name for name in carried.attributes if name not in colours]
    advice = "write a .blend to be sure of them"
    return [f"Blender's exporter may leave out {', '.join(lost)}: {advice}"] if lost else []


def _is_blend(path: str) -> bool:
    return Path(path).suffix.lower() == ".blend"


def _rename(names: dict[Any, str]) -> None:
    for block, name in names.items():
        if not block.library:
            block.name = name


def _add(path: str, reading: ReadOptions) -> list[Object]:
    if _is_blend(path):
        added = _append(path)
    else:
        added = [_add_plain(path)] if is_plain_mesh(path) else files.import_file(path, reading)
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    return added


def _append(path: str) -> list[Object]:
    """The objects of a .blend's first scene, with its actions and its rate."""
    file = require_file(path).absolute()
    scene: Any = bpy.context.scene
    libraries: Any = bpy.data.libraries
    try:
        with libraries.load(str(file)) as (there, here):
            here.scenes, here.actions = there.scenes[:1], there.actions
    except OSError as error:
        raise MotionwrightError(f"Blender cannot read it: {error}", path) from None
    added = [obj for other in here.scenes for obj in other.objects]
    for obj in added:
        scene.collection.objects.link(obj)
    for other in here.scenes:
        actions.set_scene_fps(actions.scene_fps(other))
        bpy.data.scenes.remove(other)
    return added


def _add_plain(path: str) -> Object:
    """One object whose vertices are numbered as in the file, and as without Blender."""
    plain = read_mesh(path)
    file = Path(path).absolute()
    before = set(bpy.data.objects)
    if file.suffix.lower() == ".obj":  # Blender's importer brings materials and UV maps too.
        importers.operate("wm.obj_import", filepath=str(file), use_split_objects=False)
    elif file.suffix.lower() == ".ply":
        with suppress(MotionwrightError):
            importers.operate("wm.ply_import", filepath=str(file))
    added = list(set(bpy.data.objects) - before)
    if len(added) == 1:
        points = meshes.positions(meshes.data(added[0]))
        tolerance = 1e-5 * np.abs(plain.vertices).max()
        if points.shape == plain.vertices.shape and np.allclose(
            points, plain.vertices, 0, tolerance
        ):
            return added[0]
    obj = _build(file.stem, plain)
    if file.suffix.lower() == ".obj":
        obj.rotation_euler.x = np.pi / 2  # Y up, as the importer takes it
    bpy.data.batch_remove(added)
    return obj


def _build(name: str, plain: PolygonMesh) -> Object:
    mesh: Any = bpy.data.meshes.new(name)
    faces = np.split(plain.corners, np.cumsum(plain.sizes)[:-1])
    mesh.from_pydata(
        plain.vertices.tolist(), [], [face.tolist() for face in faces if len(face) > 2]
    )
    mesh.validate()
    if COLOUR in plain.attributes:
        colours = mesh.color_attributes.new(COLOUR, "FLOAT_COLOR", "POINT")
        colours.data.foreach_set("color_srgb", plain.attributes[COLOUR].astype(np.float32).ravel())
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)  # type: ignore[union-attr]
    return obj


def _choose(objects: list[Object], names: Sequence[str], path: str) -> Body:
    """The named objects; or else the largest skinned character; or else every mesh."""
    widgets = {bone.custom_shape for obj in objects if obj.pose for bone in obj.pose.bones}
    candidates = [obj for obj in objects if obj.type == "MESH" and obj not in widgets]
    by_name = {obj.name: obj for obj in objects}
    if missing := [name for name in names if name not in by_name]:
        offered = ", ".join(sorted(obj.name for obj in candidates)) or "none"
        raise MotionwrightError(f"no object is called {missing[0]!r}; meshes: {offered}", path)
    if not candidates:
        raise MotionwrightError("there is no mesh in the file", path)
    characters: dict[Object | None, list[Object]] = {}
    for obj in [obj for obj in candidates if not obj.hide_render] or candidates:
        characters.setdefault(meshes.armature_of(obj), []).append(obj)
    largest = max(
        (group for rig, group in characters.items() if rig or len(characters) == 1),
        key=lambda group: sum(len(meshes.data(obj).vertices) for obj in group),
    )
    try:
        return Body.of([by_name[name] for name in names] or largest)
    except MotionwrightError as error:
        raise MotionwrightError(error.message, path) from None


def _remove_source(
    target: Body, brought: set[Any], old_rig: Object | None, carried: Carried
) -> None:
    """Leave of the source what the target now hangs from, and drop a rig that nothing uses."""
    rig = target.armature
    unused: set[Any] = set(brought)
    if rig and carried.armature:
        unused -= {*Rig([rig]).objects, *(() if carried.fitted else actions.actions_of(rig))}
    if old_rig and old_rig != rig and not old_rig.children:
        users = (meshes.armature_of(obj) for obj in bpy.data.objects if obj not in unused)
        if old_rig not in users:
            unused |= {old_rig, *(holder.action for holder in actions.uses(old_rig))} - {None}
    data = {obj.data for obj in unused if isinstance(obj, Object) and obj.data}
    bpy.data.batch_remove(list(unused))
    bpy.data.batch_remove([block for block in data if not block.users])
