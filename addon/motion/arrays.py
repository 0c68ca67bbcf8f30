"""Array types. Docstrings write shapes with F frames, J joints and S shape keys."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A read-only array that its caller cannot change afterwards either."""
    array = np.asarray(values, dtype=dtype)
    if array.flags.writeable:
        array = array.copy() if array is values else array
        array.flags.writeable = False
    return array


def length(vectors: Floats) -> Floats:
    """(..., N) -> (...)."""
    result: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return result


def unit(vectors: Floats) -> Floats:
    """(..., N) scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]


def changing(values: Floats) -> Bools:
    """(N,) which of (F, N, width) ever differ from their first key."""
    result: Bools = (values != values[0]).any(axis=0).any(axis=-1)
    return result


def runs(mask: Bools) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of True in `mask` (N,), with `stop` excluded."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
