"""Writing to a terminal or a log of any encoding."""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ..progress import Progress, silent

# Names come from files, and must not move the cursor or recolour a terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BAR_WIDTH = 24


def write(text: str, stream: TextIO) -> None:
    """Print `text`, with stand-ins for what the stream cannot encode."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    text = _CONTROLS.sub("?", text.rstrip("\n"))
    if not "°".encode(encoding, "ignore"):
        text = text.replace("°", " deg")
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error if that is a terminal, wiped at the end."""
    if not sys.stderr.isatty():
        yield silent
        return
    columns = shutil.get_terminal_size().columns - 1
    shown_at = 0.0

    def show(fraction: float, text: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at < 0.1:
            return
        shown_at = time.monotonic()
        bar = "#" * round(fraction * _BAR_WIDTH)
        line = f"[{bar:<{_BAR_WIDTH}}] {fraction:4.0%} {_CONTROLS.sub('?', text)}"
        print(f"\r{line:<{columns}.{columns}}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(f"\r{'':<{columns}}\r", end="", file=sys.stderr, flush=True)
