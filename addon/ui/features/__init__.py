"""The Features and Layout panels: what a model is told of a clip, and in what shape."""

from ..feature import Feature
from . import panel, settings, state

FEATURE = Feature(
    classes=(
        settings.FeatureProperties,
        panel.CopyColumns,
        panel.FeaturesPanel,
        panel.LayoutPanel,
    ),
    scene_properties={"motionwright_features": settings.FeatureProperties},
    draw_3d=state.draw_3d,
    draw_2d=state.draw_2d,
    draw_timeline=state.draw_timeline,
)
