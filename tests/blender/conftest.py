import pytest


@pytest.fixture
def rig(bpy):
    import rigs

    return rigs.armature()
