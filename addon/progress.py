"""How long work reports its progress and is cancelled."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done and what is being done. It may raise `Cancelled`."""


class Cancelled(Exception):
    """The user stopped the work."""


def silent(fraction: float, text: str) -> None:
    """The `Progress` of work that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a step that takes the whole from `start` to `end`."""
    return lambda fraction, text: progress(start + (end - start) * fraction, text)
