"""Jobs that misbehave on demand. Worker processes import them by name."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from motionwright.errors import MotionwrightError


def act(item, factor=1):
    if item == "crash":
        os.kill(os.getpid(), signal.SIGTERM)
    if item == "hang":
        time.sleep(600)
    if item == "bad":
        raise MotionwrightError("no good")
    if item == "bug":
        raise KeyError("oops")
    print("chatter")
    return np.arange(len(item)) * factor


def touch(item, seconds=0.0):
    Path(item).write_text(str(os.getpid()))
    time.sleep(seconds)
    return os.getpid()
