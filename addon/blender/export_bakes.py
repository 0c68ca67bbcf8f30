"""Keys for what Blender's exporters would play wrongly. Run it in a child: it edits the scene."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object

from . import actions, read, stage, takes, write
from .layout import BlenderLayout
from .rig import key_of
from .takes import Take


def outside_targets(animations: Sequence[Take], kept: list[Object]) -> Sequence[Take]:
    """Key the armatures that follow other moving objects: exporters play one object at a time."""
    moving = {obj for take in animations for obj in take.objects}
    moving |= {obj for obj in bpy.data.objects if actions.assigned(obj)}
    rigs = [obj for obj in kept if obj.pose and not obj.library]
    led = [obj for obj in rigs if (stage.referred_to(obj) - {obj.parent}) & moving]
    figures = [takes.figure(take) if led else [] for take in animations]
    clips = [
        read.read_take(take, figure) if set(figure) & set(led) else None
        for take, figure in zip(animations, figures, strict=True)
    ]
    for obj in led:
        write.free(obj)
    baked = []
    for take, figure, clip in zip(animations, figures, clips, strict=True):
        plays: dict[actions.Owner, bpy.types.Action] = {}
        if clip:
            rigs = [obj for obj in figure if obj in led]
            plays = write.write_objects(rigs, clip, take.name, assign=False).plays
        baked.append(
            Take(take.name, plays | {o: a for o, a in take.plays.items() if o not in plays})
        )
    return baked


def driven_shapes(animations: Sequence[Take]) -> Sequence[Take]:
    """Key the shape keys that drivers move: on such a mesh, the glTF exporter plays no keys."""
    scene: Any = bpy.context.scene
    holders = (key for key in map(key_of, scene.objects) if key and not key.library)
    driven: set[Any] = {key for key in holders if stage.drivers(key)}
    if not driven or not animations:
        return animations
    clips = [read.read_take(take, takes.figure(take)) for take in animations]
    for key in driven:
        for curve in stage.drivers(key):
            key.animation_data.drivers.remove(curve)
    baked = []
    for take, clip in zip(animations, clips, strict=True):
        layout = clip.source.layout
        assert isinstance(layout, BlenderLayout)
        frames = (clip.times * actions.scene_fps()).round(3)
        plays: dict[actions.Owner, bpy.types.Action] = {}
        for (_, mesh, shape), weights in zip(layout.shapes, clip.shape_weights.T, strict=True):
            key = key_of(bpy.data.objects[mesh])
            if key and key in driven:
                if key not in plays:
                    plays[key] = actions.new_action(takes.part_name(take.action, key))
                path = actions.shape_path(shape)
                actions.add_curves(plays[key], key, path, frames, weights[:, None])
        baked.append(Take(take.name, take.plays | plays))
    return baked
