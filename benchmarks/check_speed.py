"""`check` beside pybvh on one capture, and how time and memory grow with the number of files.

python benchmarks/check_speed.py [--file cmu/01_01.bvh]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pybvh

from motionwright.jobs.check import check_file

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("MOTIONWRIGHT_SHARED", ROOT.parent / "shared")) / "data"
CAPTURE = DATA / "cmu/01_01.bvh"

# The command, and then the peak memory of its own process and of its largest worker.
MEASURED = """
import resource, sys
from motionwright.cli.main import main
code = main(sys.argv[1:])
own = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(code, own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(9):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * min(times)


def library(file: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "clips")
        folder.mkdir()
        first = Path(shutil.copy(file, folder / f"0{file.suffix}"))
        for index in range(1, count):
            os.link(first, first.with_stem(str(index)))
        reports = [f"--{kind}={Path(name, f'report.{kind}')}" for kind in ("json", "junit", "html")]
        started, before = time.perf_counter(), os.times()
        command = [sys.executable, "-c", MEASURED, "check", str(folder), *reports]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        seconds, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
    code, own, worker = map(int, output.split()[-3:])
    if code == 2:
        raise SystemExit(output)
    print(
        f"{count:6,} files {seconds:6.1f} s {1000 * cpu / count:6.1f} ms of CPU each"
        f" {own / 1024:5.0f} MB command {worker / 1024:5.0f} MB worker"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", default="cmu/12_03.bvh", help="the file to make a library of")
    args = parser.parse_args()
    ours = best_ms(lambda: check_file(CAPTURE))
    theirs = best_ms(lambda: pybvh.read_bvh_file(CAPTURE).foot_contacts())
    print(f"{CAPTURE.name}, CPU time, best of 9")
    print(f"  reading and all checks                 {ours:6.0f} ms")
    print(f"  pybvh: read_bvh_file and foot_contacts {theirs:6.0f} ms ({theirs / ours:.2f} times)")
    print(f"Copies of {args.file}, on all cores, with JSON, JUnit and HTML reports")
    for count in (100, 1000):
        library(DATA / args.file, count)


if __name__ == "__main__":
    main()
