"""The Transfer panel: match two meshes, look at the map, and carry a rig across it."""

from ..feature import Feature
from . import landmarks, operators, panel, settings, state

FEATURE = Feature(
    classes=(
        settings.Landmark,
        settings.TransferProperties,
        landmarks.PickLandmarks,
        landmarks.RemoveLandmark,
        operators.MatchMeshes,
        operators.Transfer,
        panel.TransferPanel,
    ),
    scene_properties={"motionwright_transfer": settings.TransferProperties},
    draw_3d=state.draw_3d,
    draw_2d=state.draw_2d,
    handlers=(("depsgraph_update_post", state.on_update), ("frame_change_post", state.on_update)),
    reset=state.reset,
)
