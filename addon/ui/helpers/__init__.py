"""The Helper Bones panel: bones and shape keys that follow other bones through key poses."""

from ..feature import Feature
from . import channels, live, long_work, panel, poses, settings

FEATURE = Feature(
    classes=(
        settings.HelperProperties,
        *channels.OPERATORS,
        *poses.OPERATORS,
        long_work.BakeHelpers,
        long_work.FitHelpers,
        panel.HelpersPanel,
        panel.FitPanel,
    ),
    scene_properties={"motionwright_helper_bones": settings.HelperProperties},
    handlers=(
        ("depsgraph_update_post", live.on_edit),
        ("frame_change_post", live.on_frame),
        ("load_post", live.on_load),
    ),
    reset=live.forget,
)
