"""`dataset` beside pybvh-ml's `preprocess_directory`, on 100 copies of CMU's 01_01.bvh.

    python benchmarks/dataset.py           (Linux or macOS; reads the shared data)
    python benchmarks/dataset.py --long    (1,000 copies too, ours alone: needs 5 GB of disk)

Each runs as a process of its own, start-up included. Memory is the peak of its largest process.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLIP = Path(os.environ.get("MOTIONWRIGHT_SHARED", ROOT.parent / "shared"), "data/cmu/01_01.bvh")
PEER = "import sys, pybvh_ml; pybvh_ml.preprocess_directory(sys.argv[1], sys.argv[2])"
TARGET_SPEEDUP, TARGET_MB = 2, 400


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def measured(label, *words):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cost = Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_mb)
    print(f"{label:<38}{cost.wall_s:8.1f}{cost.cpu_s:8.1f}{cost.peak_mb:9.0f}", flush=True)
    return cost


def copies(folder, count):
    folder.mkdir()
    first = shutil.copy(CLIP, folder / "0000.bvh")
    for index in range(1, count):
        os.link(first, folder / f"{index:04}.bvh")
    return folder


def ours(folder, out):
    label = f"dataset --jobs 2, {folder.name} copies"
    return measured(label, "-m", "motionwright", "dataset", folder, "--out", out, "--jobs", 2)


def largest_difference(ours, theirs):
    import numpy as np  # late, because a child's peak starts from this process's size

    with np.load(ours) as a, np.load(theirs) as b:
        return max(np.abs(a[key] - b[key]).max() for key in b if b[key].dtype.kind == "f")


def main():
    if not CLIP.exists():
        sys.exit(f"{CLIP} is absent")
    print(f"{'':<38}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        hundred = copies(work / "100", 100)
        own = ours(hundred, work / "ours.npz")
        peer = measured("preprocess_directory, 100 copies", "-c", PEER, hundred, work / "peer.npz")
        if "--long" in sys.argv:
            ours(copies(work / "1000", 1000), work / "long.npz")
        difference = largest_difference(work / "ours.npz", work / "peer.npz")
    print(f"{peer.wall_s / own.wall_s:.2f} times as fast (target {TARGET_SPEEDUP})")
    print(f"{own.peak_mb:.0f} MB a process (target under {TARGET_MB})")
    print(f"largest difference between the two files: {difference:.1e}")


if __name__ == "__main__":
    main()
