"""The Bake to Bones panel: any deforming mesh becomes an armature, weights and an action."""

from ..feature import Feature
from . import error_view, operator, panel, settings

FEATURE = Feature(
    classes=(settings.BakeProperties, operator.BakeBones, panel.BakePanel),
    scene_properties={"motionwright_bake": settings.BakeProperties},
    draw_3d=error_view.draw_3d,
)
