"""What holds for every panel."""

import importlib

import pytest

import motionwright


def classes(base):
    from motionwright.ui import operators, registry

    modules = [importlib.import_module(f"motionwright.ui.{name}") for name in registry.FEATURES]
    every = (cls for module in (operators, *modules) for cls in module.FEATURE.classes)
    return [cls for cls in every if issubclass(cls, base)]


def footprint(bpy):
    lists = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    handlers = {name: list(found) for name, found in lists.items() if isinstance(found, list)}
    owners = (bpy.types.Scene, bpy.types.Object, bpy.types.WindowManager)
    properties = [key for owner in owners for key in dir(owner) if "motionwright" in key]
    return handlers, properties, [name for name in dir(bpy.types) if "MOTIONWRIGHT" in name]


def test_disabling_leaves_nothing(bpy):
    before = footprint(bpy)
    for _ in range(2):
        motionwright.register()
        during = footprint(bpy)
        motionwright.unregister()
        assert footprint(bpy) == before != during


def test_everything_has_a_tooltip(addon):
    kinds = [cls.bl_rna for cls in classes(addon.types.PropertyGroup)]
    for cls in classes(addon.types.Operator):
        kinds.append(getattr(addon.ops.motionwright, cls.bl_idname.split(".")[1]).get_rna_type())
        assert cls.__doc__ or getattr(cls, "bl_description", ""), cls
    bare = [
        f"{kind.identifier}.{prop.identifier}"
        for kind in kinds
        for prop in kind.properties
        if prop.is_runtime and not prop.is_hidden and not prop.description
    ]
    assert not bare


def test_every_disabled_button_says_why(addon):
    disabled = 0
    for cls in classes(addon.types.Operator):
        operator = getattr(addon.ops.motionwright, cls.bl_idname.split(".")[1])
        if not operator.poll():
            disabled += 1
            with pytest.raises(RuntimeError) as error:
                operator()
            assert "context is incorrect" not in str(error.value), cls
    assert disabled > 5
