"""The Harmonize and Z-Score panels: what normalization does to the active action."""

from ..feature import Feature
from . import operators, panel, settings, state

FEATURE = Feature(
    classes=(
        settings.HarmonizeProperties,
        settings.StatsProperties,
        operators.AddHarmonized,
        operators.HarmonizeFolder,
        operators.ComputeStats,
        operators.LoadStats,
        operators.SaveStats,
        panel.HarmonizePanel,
        panel.StatsPanel,
    ),
    scene_properties={
        "motionwright_harmonize": settings.HarmonizeProperties,
        "motionwright_stats": settings.StatsProperties,
    },
    draw_3d=state.draw_3d,
    draw_2d=state.draw_2d,
    reset=state.forget,
)
