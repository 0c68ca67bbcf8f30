"""Edits every glTF and BVH file in ../shared/data, and judges what is written.

Needs Node.js and `npm install`, for Khronos' validator and gltfpack.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pybvh

from motionwright.formats.options import ReadOptions
from motionwright.formats.selection import NoAnimation
from motionwright.jobs.load import load, load_all
from motionwright.jobs.save import save
from motionwright.motion import kinematics, quat

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import judges

from support import SHARED


def edited(clip):
    """Every joint turned by up to 6°."""
    turns = quat.about([1, 0, 0], np.linspace(0, 0.1, len(clip)))[:, None]
    return replace(clip, rotations=quat.mul(clip.rotations, turns))


def error(a, b):
    """The largest distance between the same joints, over the figure's size."""
    gaps = kinematics.world_positions(a) - kinematics.world_positions(b)
    return float(np.abs(gaps).max()) / (kinematics.size_m(a.skeleton) or 1)


def cpu_s(step, *arguments):
    start = time.process_time()
    step(*arguments)
    return time.process_time() - start


def gltf(folder):
    errors, faults, growth = [], 0, 0
    for source in sorted((SHARED / "data").rglob("*.gl[bt]*")):
        try:
            clip = edited(load(source))
        except NoAnimation:
            continue
        glb, cut = folder / "whole.glb", folder / "cut.gltf"
        save(clip, glb)
        save(clip.take(slice(1, None)).starting_at(0), cut)
        errors.append(error(clip, load(glb)))
        faults += sum(judges.new_gltf_errors(source, glb, cut).values())
        size = glb.stat().st_size
        for _ in range(2):
            save(edited(load(glb)), glb)
        growth = max(growth, glb.stat().st_size - size)
    print(f"glTF, {len(errors)} files: {faults} new validator errors; joints within")
    print(f"  {max(errors):.0e} of the figure's size; two more edits add at most {growth} bytes")


def bvh(folder):
    errors, same, out = [], 0, folder / "out.bvh"
    for source in sorted((SHARED / "data").rglob("*.bvh")):
        clip = edited(load(source))
        save(clip, out)
        back = load(out, options=ReadOptions(clip.source.unit_m, clip.source.up))
        errors.append(error(clip, back))
        same += back.source.layout.channels == clip.source.layout.channels
    print(f"BVH, {len(errors)} files: {same} keep their channels; joints within {max(errors):.0e}")
    source = SHARED / "data/cmu/01_01.bvh"
    ours = cpu_s(save, edited(load(source)), out)
    theirs = cpu_s(pybvh.write_bvh_file, pybvh.read_bvh_file(source), out)
    print(f"  writing 01_01.bvh: {ours:.2f} s of CPU, pybvh {theirs:.2f} s")


def meshopt(folder):
    source, packed = SHARED / "data/kaykit/Knight.glb", folder / "packed.glb"
    judges.gltfpack(source, packed, "-cc", "-kn")
    plain, compressed = cpu_s(load_all, source), cpu_s(load_all, packed)
    print(f"meshopt, all of Knight.glb: {compressed:.2f} s of CPU, uncompressed {plain:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in (gltf, bvh, meshopt):
            part(Path(name))
