"""Motionwright: show, gate and fix character animation."""

from typing import Any

from .version import __version__ as __version__


def register() -> None:
    """Add the panels and `blender --command motionwright` to Blender."""
    from .cli.main import main_in_blender
    from .ui import registry

    registry.register(main_in_blender)


def unregister() -> None:
    from .ui import registry

    registry.unregister()


# Blender's glTF exporter looks for these three names in every enabled add-on.
glTF2ExportUserExtensions = ()


def draw_export(context: Any, layout: Any) -> None:
    from .ui.export import hook

    hook.draw(context, layout)


def glTF2_post_export_callback(export_settings: dict[str, Any]) -> None:
    from .ui.export import hook

    hook.after_export(export_settings)
