"""The Augment panel: a recipe, and what a data loader would draw with it from the active action."""

from ..feature import Feature
from . import on_rig, operators, panel, settings, state


def _reset() -> None:
    on_rig.stop()
    state.forget()


FEATURE = Feature(
    classes=(*settings.CLASSES, *operators.CLASSES, on_rig.ShowOnRig, panel.AugmentPanel),
    scene_properties={"motionwright_augment": settings.AugmentProperties},
    draw_3d=state.draw_3d,
    draw_2d=state.draw_2d,
    draw_timeline=state.draw_timeline,
    handlers=on_rig.HANDLERS,
    reset=_reset,
)
