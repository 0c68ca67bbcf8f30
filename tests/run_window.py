"""python tests/run_window.py SCRIPT [ARG...]: run a script in Blender's window, under Xvfb.

The script can import `window`. Programs that it asks for run from here, because a packaged
Blender may see none of the machine's own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = ("1400", "900")
TIMEOUT_S = 600


def main(script, *arguments):
    folders = [
        str(Path(__file__).resolve().parent),
        *os.environ.get("MOTIONWRIGHT_WINDOW_PATH", "").split(),
    ]
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder) / "request.json"
        blender = subprocess.Popen(
            [
                os.environ.get("BLENDER", "blender"),
                *("--factory-startup", "--window-geometry", "0", "0", *SIZE),
                *("--python-exit-code", "1"),
                *("--python-expr", f"import sys; sys.path += {folders!r}"),
                *("--python", script, "--", *arguments),
            ],
            env={**os.environ, "MOTIONWRIGHT_WINDOW_REQUEST": str(request)},
        )
        deadline = time.monotonic() + TIMEOUT_S
        try:
            while blender.poll() is None and time.monotonic() < deadline:
                if request.exists():
                    subprocess.run(json.loads(request.read_text()), check=True)
                    request.unlink()
                time.sleep(0.05)
        finally:
            blender.kill()
    return blender.wait()


if __name__ == "__main__":
    if "MOTIONWRIGHT_XVFB" in os.environ:
        sys.exit(main(*sys.argv[1:]))
    screen = f"-screen 0 {'x'.join(SIZE)}x24"
    command = ["xvfb-run", "-a", "-s", screen, sys.executable, *sys.argv]
    sys.exit(subprocess.call(command, env={**os.environ, "MOTIONWRIGHT_XVFB": "1"}))
