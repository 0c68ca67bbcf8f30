"""Helpers follow their drivers while posing and playing."""

from typing import Any

import bpy
from bpy.types import Depsgraph, Scene

from ...blender import helper_store
from ...errors import MotionwrightError
from ...skin.rbf.setup import Setup, Value

_last_drivers: dict[int, dict[Setup, list[Value]]] = {}
_bone_names: dict[int, list[str]] = {}
"""Both by the armature's `session_uid`, which outlives undo and renaming."""


def on_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    changed = [update.id.original for update in depsgraph.updates if update.id]
    for obj in changed:
        if isinstance(obj, bpy.types.Object) and helper_store.has_setups(obj):
            _follow(obj, depsgraph)


def on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    _last_drivers.clear()  # Keys on a helper may just have moved it.
    for obj in scene.objects:
        if helper_store.has_setups(obj):
            _follow(obj, depsgraph)


def forget() -> None:
    _last_drivers.clear()
    _bone_names.clear()


def _follow(rig: Any, depsgraph: Depsgraph) -> None:
    if rig.mode == "EDIT" or rig.data.pose_position == "REST":
        return
    from ...blender import helpers

    try:
        _track_renames(rig)
        setups = helper_store.read(rig)
    except MotionwrightError:
        return  # The panel says what is wrong.
    known = _last_drivers.get(rig.session_uid, {})
    last = _last_drivers[rig.session_uid] = {each: known[each] for each in setups if each in known}
    helpers.follow(rig, rig.evaluated_get(depsgraph), last)


def _track_renames(rig: Any) -> None:
    """Blender does not tell of a renamed bone, but it keeps its place in the list."""
    names = rig.pose.bones.keys()
    before = _bone_names.get(rig.session_uid, names)
    _bone_names[rig.session_uid] = names
    if before != names and len(before) == len(names):
        pairs = zip(before, names, strict=True)
        renamed = {old: new for old, new in pairs if old not in names and new not in before}
        helper_store.write(rig, [s.with_bones_renamed(renamed) for s in helper_store.read(rig)])
