"""Motionwright: show, gate and fix character animation."""

__version__ = "0.1.0"


def register() -> None:
    """Add the panels and `blender --command motionwright` to Blender."""
    from .cli.main import main
    from .ui import registry

    registry.register(main)


def unregister() -> None:
    from .ui import registry

    registry.unregister()
