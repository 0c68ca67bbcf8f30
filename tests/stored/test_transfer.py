from pathlib import Path

from motionwright.formats.mesh_indices import read_landmarks, read_vertex_map
from motionwright.skin.maps.options import CarryOptions

V1 = Path(__file__).with_name("v1")


def test_landmarks_and_maps_still_open():
    assert read_landmarks(V1 / "transfer-landmarks.txt").tolist() == [[12, 40], [1300, 7]]
    assert read_vertex_map(V1 / "transfer-map.txt").tolist() == [4, 0, 7]


def test_the_panel_settings_of_a_blend_still_open(addon):
    from motionwright.ui.transfer import settings

    addon.ops.wm.open_mainfile(filepath=str(V1 / "transfer.blend"))
    chosen = settings.of(addon.context)
    assert (chosen.source.name, chosen.target.name) == ("Old", "New")
    assert settings.landmark_pairs(addon.context) == ((1, 2),)
    assert settings.carry_options(addon.context) == CarryOptions(
        ("weights", "attributes"), True, 2, "fit", "source", False
    )
