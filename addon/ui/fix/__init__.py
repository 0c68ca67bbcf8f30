"""The Fix panel: `loop-fix` and `fix` for the active action, with a preview."""

from ..feature import Feature
from . import operators, panel, settings, state

FEATURE = Feature(
    classes=(
        settings.FixProperties,
        operators.FindCycles,
        operators.ChooseCycle,
        operators.FixLoop,
        operators.CleanUp,
        panel.FixPanel,
        panel.CleanUpPanel,
    ),
    scene_properties={"motionwright_fix": settings.FixProperties},
    draw_3d=state.draw_3d,
    draw_2d=state.draw_2d,
    reset=state.reset,
)
