"""The clips of an FBX, .blend or USD file. This replaces the scene: run it in a child."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Key, Object

from ..formats.selection import EVERY, Selection
from ..motion.clip import Clip
from ..motion.skeleton import Skeleton
from ..progress import Progress, part, silent
from . import files, read, takes


def read_file(path: str, selection: Selection = EVERY, progress: Progress = silent) -> list[Clip]:
    progress(0.0, f"Opening {Path(path).name}")
    return read_opened(path, selection, files.open_file(path), progress)


def read_opened(
    path: str,
    selection: Selection = EVERY,
    warnings: tuple[str, ...] = (),
    progress: Progress = silent,
) -> list[Clip]:
    """The selected clips of the file that `files.open_file` has opened."""
    found, default = takes.of_scene()
    chosen = [found[index] for index in selection.pick([take.name for take in found], default)]
    return read_takes(path, chosen, warnings, progress)


def read_takes(
    path: str, chosen: list[takes.Take], warnings: tuple[str, ...], progress: Progress
) -> list[Clip]:
    suffix = Path(path).suffix.lower()
    kind = "usd" if suffix in files.USD_SUFFIXES else suffix[1:]
    imported = kind != "blend"
    clips: list[Clip] = []
    for index, take in enumerate(chosen):
        step = part(progress, index / len(chosen), (index + 1) / len(chosen))
        step(0.0, f"Reading {take.name}")
        clip = read.read_take(take, _figure(take), imported=imported, progress=step)
        # These formats know no tails: those of an import are made up, and point anywhere.
        tips = np.zeros_like(clip.skeleton.tips) if imported else clip.skeleton.tips
        skeleton = replace(clip.skeleton, tips=tips)
        skeleton = next((c.skeleton for c in clips if _same(c.skeleton, skeleton)), skeleton)
        source = replace(clip.source, path=path, format=kind, warnings=warnings)
        clips.append(replace(clip, skeleton=skeleton, source=source))
    return clips


def _figure(take: takes.Take) -> list[Object]:
    """What the take moves: its objects, and the armatures that follow or carry them."""
    objects = take.objects
    if not objects:
        holders = [obj for key in take.plays if isinstance(key, Key) for obj in takes.users(key)]
        return list(dict.fromkeys(obj.find_armature() or obj for obj in holders))
    if any(obj.pose for obj in objects):
        return [*objects, *takes.followers(objects)]
    below = [child for obj in objects for child in obj.children_recursive]
    return [*objects, *([child for child in below if child.pose] or below)]


def _same(a: Skeleton, b: Skeleton) -> bool:
    parts = ("parents", "translations", "rotations", "scales", "tips", "is_bone")
    return a.names == b.names and all(np.array_equal(getattr(a, p), getattr(b, p)) for p in parts)
