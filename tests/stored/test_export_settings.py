from support import ROOT


def test_the_export_panels_settings_open(addon):
    path = ROOT / "tests/stored/v1/export_settings.blend"
    with addon.data.libraries.load(str(path)) as (_, wanted):
        wanted.scenes = ["Stored"]
    chosen = wanted.scenes[0].motionwright_export
    assert (chosen.filepath, chosen.format, chosen.config) == ("//game/hero", "fbx", "//gate.toml")
    switches = ("active_only", "selected_only", "deform_only", "strict", "check_gltf")
    assert all(getattr(chosen, name) for name in switches)
