"""The Export panel: the gated export, and the check after Blender's own glTF export."""

from ..feature import Feature
from . import operators, panel, settings, state

FEATURE = Feature(
    classes=(settings.ExportProperties, operators.Export, panel.ExportPanel),
    scene_properties={"motionwright_export": settings.ExportProperties},
    reset=state.forget,
)
