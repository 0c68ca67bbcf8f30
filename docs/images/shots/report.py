"""python docs/images/shots/report.py"""

import os
import sys
import tempfile
from pathlib import Path

from motionwright.cli.main import main

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tests"))
import browser as chromium  # noqa: E402

os.chdir(ROOT)
with tempfile.TemporaryDirectory() as folder:
    page = Path(folder) / "report.html"
    names = ("walk_pop", "walk", "raw_take")
    files = [f"samples/{name}.{suffix}" for name in names for suffix in ("glb", "bvh")]
    main(["check", *files, "--html", str(page)])
    browser = chromium.start(1400, 1060)
    try:
        browser.get(page.as_uri())
        chromium.settle(browser)
        browser.save_screenshot("docs/images/report.png")
    finally:
        browser.quit()
