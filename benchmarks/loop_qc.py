"""python benchmarks/loop_qc.py: the loop gate's accuracy on real clips, and its speed.

The speed is that of whole processes, beside Blender importing the same file ($BLENDER).
"""

import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import seams

from motionwright.checks.loop import check_loop
from motionwright.motion.clip import Clip

from support import SHARED

DATA = SHARED / "data"
KNIGHT = str(DATA / "kaykit/Knight.glb")
IMPORT = "import bpy, os; bpy.ops.import_scene.gltf(filepath=os.environ['FILE']); os._exit(0)"


def passes(clip: Clip) -> bool:
    return next(f for f in check_loop(clip) if f.check == "velocity_gap").status == "pass"


def accuracy() -> None:
    authored = seams.authored(DATA)
    closed = [clip for clip in authored if seams.is_closed(clip)]
    failing = [clip.name for clip in closed if not passes(clip)]
    print(f"closed authored cycles: {len(closed) - len(failing)} of {len(closed)} pass; {failing=}")
    gaits = [clip for clip in authored if seams.GAITS.search(clip.name)]
    for kind, clips in (("authored", gaits), ("captured", seams.captured(DATA))):
        seeded = [seams.out_and_back(c, s) for c in clips for s in (0.1, 0.2, 0.35, 0.5)]
        missed = [clip.name for clip in seeded if passes(clip)]
        caught = len(seeded) - len(missed)
        print(f"{kind} gaits out and back: {caught} of {len(seeded)} fail; {missed=}")


def best_s(command: list[str], codes: tuple[int, ...] = (0,)) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, env={**os.environ, "FILE": KNIGHT})
        times.append(time.perf_counter() - start)
        if done.returncode not in codes:
            sys.exit(done.stderr.decode())
    return min(times)


def speed() -> None:
    gate = [sys.executable, "-m", "motionwright", "loop-qc", "--all", "--src", KNIGHT]
    ours = best_s(gate, codes=(0, 1))
    print(f"loop-qc --all on Knight.glb: {ours:.2f} s")
    peers = {"the bpy module": [sys.executable, "-c", IMPORT]}
    if program := os.environ.get("BLENDER"):
        peers["the program"] = [program, "-b", "--factory-startup", "--python-expr", IMPORT]
    for name, command in peers.items():
        theirs = best_s(command)
        print(f"one import in {name}: {theirs:.2f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    if not DATA.exists():
        sys.exit(f"skipped: {DATA} is absent")
    accuracy()
    speed()
