"""The errors that a user is meant to read."""

import os


class MotionwrightError(Exception):
    """Input that cannot be used. A command exits 2 with it, and a panel shows it."""

    def __init__(self, message: str, file: str | os.PathLike[str] = "") -> None:
        super().__init__(message, os.fspath(file))
        self.message = message
        self.file = os.fspath(file)

    def __str__(self) -> str:
        return f"{self.file}: {self.message}" if self.file else self.message
