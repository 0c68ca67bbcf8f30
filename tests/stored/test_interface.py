"""Everything that programs and .blend files refer to by name or number. Only add to the list."""

import inspect
import re
from pathlib import Path

import motionwright
from motionwright.checks.table import ALL_CHECKS
from motionwright.cli.main import COMMANDS, parser_for

RELEASED = Path(__file__).parent / "v1" / "interface.txt"


def properties(owner, rna):
    for prop in rna.properties:
        if prop.is_runtime:
            name = f"{owner}.{prop.identifier}"
            yield f"{name} {prop.type}"
            yield from (f"{name} {i.identifier}={i.value}" for i in getattr(prop, "enum_items", ()))
            if prop.type in ("POINTER", "COLLECTION") and prop.fixed_type.identifier != "Object":
                yield from properties(name, prop.fixed_type)


def interface(bpy):
    for command in COMMANDS:
        flags = re.findall(r"--[a-z][a-z-]+", parser_for(command).format_usage())
        yield from (f"{command} {flag}" for flag in flags)
    yield from (f"check {name}" for name in ALL_CHECKS)
    for name in motionwright.__all__:
        thing = getattr(motionwright, name)
        yield f"motionwright.{name}"
        if not (isinstance(thing, type) and issubclass(thing, Exception)):
            arguments = enumerate(inspect.signature(thing).parameters)
            yield from (f"motionwright.{name} {place}:{argument}" for place, argument in arguments)
    for name in dir(bpy.ops.motionwright):
        yield f"ops.{name}"
        yield from properties(f"ops.{name}", getattr(bpy.ops.motionwright, name).get_rna_type())
    scene = bpy.context.scene
    for name in (name for name in dir(scene) if name.startswith("motionwright_")):
        yield from properties(f"scene.{name}", getattr(scene, name).bl_rna)


def test_nothing_that_was_released_is_gone(addon):
    assert set(RELEASED.read_text().splitlines()) - set(interface(addon)) == set()
