"""The colours of every overlay and picture, as RGBA from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike

from ..motion.arrays import Floats

GOOD = (0.30, 0.78, 0.45, 1.0)
WARNING = (1.0, 0.80, 0.20, 1.0)
BAD = (1.0, 0.22, 0.18, 1.0)
BEFORE = (0.30, 0.65, 1.0, 1.0)
AFTER = (1.0, 0.60, 0.15, 1.0)
NEUTRAL = (0.85, 0.85, 0.85, 1.0)
SERIES = (
    BEFORE,
    AFTER,
    GOOD,
    (0.80, 0.50, 0.95, 1.0),
    (0.95, 0.90, 0.35, 1.0),
    (0.30, 0.85, 0.85, 1.0),
    (1.0, 0.50, 0.65, 1.0),
    NEUTRAL,
)


def faded(colours: ArrayLike, alpha: float) -> Floats:
    result: Floats = np.asarray(colours, dtype=float) * [1, 1, 1, alpha]
    return result


def ramp(fractions: ArrayLike, stops: ArrayLike) -> Floats:
    """(..., 4) from evenly spaced (N, 4) stops, for fractions from 0 to 1."""
    table = np.asarray(stops, dtype=float)
    marks = np.linspace(0, 1, len(table))
    at = np.nan_to_num(np.asarray(fractions, dtype=float), nan=1.0)
    return np.stack([np.interp(at, marks, channel) for channel in table.T], axis=-1)


def severity(fractions: ArrayLike) -> Floats:
    """Green at 0, through yellow, to red at 1 and beyond."""
    return ramp(fractions, (GOOD, WARNING, BAD))


def heat(fractions: ArrayLike) -> Floats:
    """Dark at 0 and bright at 1."""
    stops = ((0.05, 0.03, 0.2, 1), (0.5, 0.1, 0.5, 1), (0.95, 0.4, 0.2, 1), (1, 0.95, 0.6, 1))
    return ramp(fractions, stops)


def signed(fractions: ArrayLike) -> Floats:
    """Blue at -1, pale at 0, red at 1."""
    return ramp((np.asarray(fractions) + 1) / 2, ((0.15, 0.4, 0.95, 1), NEUTRAL, BAD))
