"""loop-fix on every cycle in the shared files that fails loop-qc, through the commands themselves.

Run `python benchmarks/loop_fix_library.py`; `--blender` adds FBX and .blend files.
"""

import contextlib
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from motionwright.cli.main import main as command

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("MOTIONWRIGHT_SHARED", ROOT.parent / "shared"))
CYCLE = re.compile(
    "walk|run|jog|sprint|trot|idle|crawl|loop|cesium|locomotion|kenney", re.IGNORECASE
)
TRANSITION = re.compile("_to_|enter|exit", re.IGNORECASE)
CMU_WALKS = ("02_01", "02_02", "12_03", "cmu_12_01_walk")


def run(*words: object) -> dict[str, Any]:
    out = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
        command([*map(str, words), "--json", "-"])
    result: dict[str, Any] = json.loads(out.getvalue())
    return result


def failing(suffixes: tuple[str, ...]) -> Iterator[tuple[Path, list[str], list[str]]]:
    """A file, and the flags with which to fix it and to judge it."""
    files = [*(SHARED / "cases").iterdir(), *(SHARED / "data").rglob("*")]
    for file in sorted(f for f in files if f.suffix.lower() in suffixes and f.parent.name != "cmu"):
        for clip in run("loop-qc", "--src", file, "--all")["clips"]:
            name = clip["name"]
            is_cycle = CYCLE.search(f"{file.name} {name}") and not TRANSITION.search(name)
            if clip["verdict"] == "fail" and (is_cycle or file.parent.name == "cases"):
                named = [] if file.suffix.lower() == ".bvh" else ["--name", name]
                yield file, named, named
    for name in CMU_WALKS:
        yield SHARED / f"data/cmu/{name}.bvh", ["--find"], []
        yield SHARED / f"data/cmu/{name}.bvh", ["--find", "--root-motion"], ["--root-motion"]


def main() -> None:
    if not SHARED.is_dir():
        sys.exit(f"this needs the shared files in {SHARED}")
    suffixes = (".glb", ".gltf", ".bvh", *((".fbx", ".blend") if "--blender" in sys.argv else ()))
    verdicts, ratios = [], []
    print(f"{'':<62}{'change':>8}{'skate, cm':>18}")
    with tempfile.TemporaryDirectory() as folder:
        for file, fixing, judging in failing(suffixes):
            # A control rig cannot take new keys in place, so it goes where a game wants it.
            out = Path(folder) / f"fixed{'.glb' if file.suffix == '.blend' else file.suffix}"
            out.unlink(missing_ok=True)
            fixed = run("loop-fix", "--src", file, "--out", out, *fixing)
            verdicts.append(run("loop-qc", "--src", out, *judging)["verdict"])
            label = f"{verdicts[-1]:<6}{file.name} {' '.join(fixing)}"
            if fixed["errors"] or fixed["clips"][0]["refusal"]:
                print(label, fixed["errors"] or fixed["clips"][0]["refusal"])
                continue
            clip = fixed["clips"][0]
            before, after = (value or 0.0 for value in clip["foot_skate_cm"].values())
            ratios.append(after / before if before > 0.1 else 1.0)
            change = clip["largest_change"]["rotation_deg"]
            print(f"{label:<62.62}{change:7.1f}°{before:9.1f}{after:9.1f}")
    print(f"{verdicts.count('pass')} of {len(verdicts)} pass after the fix")
    print(f"skate is at most {max(ratios):.2f} times the source's")


if __name__ == "__main__":
    main()
