"""Small files that ask for a great deal are refused by a process that has little memory."""

import json
import os
import struct
import subprocess
import sys
from base64 import b64encode

import pytest

from support import SAMPLES

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from motionwright.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def gltf(last_s=1.0, joints=1, **output):
    data = struct.pack("<8f", 0, last_s, 0, 0, 0, 1, 0, 0)
    floats = {"componentType": 5126, "count": 2}
    track = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "nodes": [{"children": list(range(1, joints))}, *[{}] * (joints - 1)],
            "buffers": [{"byteLength": 32, "uri": f"data:;base64,{b64encode(data).decode()}"}],
            "bufferViews": [{"buffer": 0, "byteLength": 32}],
            "accessors": [
                floats | {"type": "SCALAR", "bufferView": 0},
                floats | {"type": "VEC3"} | output,
            ],
            "animations": [{"channels": [track], "samplers": [{"input": 0, "output": 1}]}],
        }
    )


WALK = (SAMPLES / "walk.bvh").read_text()
FILES = {
    "far_keys.gltf": (gltf(last_s=50_000, joints=25), "over the limit"),
    "empty_accessor.gltf": (gltf(count=30_000_000), "the limit is"),
    "long_accessor.gltf": (gltf(count=30_000_000, bufferView=0), "promises"),
    "many_joints.gltf": (gltf(joints=20_000), "over the limit"),
    "nested.gltf": ("[" * 200_000, "nested"),
    "promised.bvh": (WALK.replace("Frames: 31", "Frames: 1900000"), "cut off"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
@pytest.mark.parametrize("name", FILES)
def test_refused_under_a_memory_cap(tmp_path, name):
    text, cause = FILES[name]
    (tmp_path / name).write_text(text)
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, "loop-qc", "--src", tmp_path / name],
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    assert result.returncode == 2
    assert name in result.stderr
    assert cause in result.stderr
