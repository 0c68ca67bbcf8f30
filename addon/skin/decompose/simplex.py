"""Many small sparse quadratic programs at once.

For each vertex, minimize w'Ew over weights that are non-negative, sum to 1 and have at most K
entries. Without the limit this is non-negative least squares: minimize z'Ez - 2 sum(z), then
w = z / sum(z), and the minimum is 1 / sum(z). So it is solved as a stepwise regression. A swept
tableau tells at each step what adding or dropping any one bone is worth.
"""

import numpy as np

from ...motion.arrays import Bools, Floats, Ints

_EXCHANGE_STEPS = 8
_NEGLIGIBLE_GAIN = 1e-6


def solve(costs: Floats, start: Floats, limit: int) -> Floats:
    """Improve (C, V) weights under positive definite (C, C, V) costs. No vertex gets worse.

    `start` obeys the limit, and has its non-zero weights in its first `limit` rows.
    """
    size, count = start.shape
    best = start.copy()
    best_score = 1.0 / np.einsum("cv,cv->v", np.einsum("cdv,dv->cv", costs, start), start)
    table = np.zeros((size + 1, size + 1, count))
    table[:size, :size] = costs
    table[:size, size] = table[size, :size] = 1.0
    inside = start > 0.0
    for row in range(min(limit, size)):
        _sweep_row(table, row, inside[row])

    vertices = np.arange(count)
    dropped = np.zeros_like(inside)
    rows = np.arange(size)
    for _ in range(limit + _EXCHANGE_STEPS):
        values = table[:size, size]
        held = np.where(inside, values, 0.0)
        negative = held.min(axis=0) < 0.0
        allowed = ~negative & (inside.sum(axis=0) <= limit)
        score = held.sum(axis=0)
        better = allowed & (score > best_score[vertices])
        best[:, vertices[better]] = held[:, better] / score[better]
        best_score[vertices[better]] = score[better]

        worth = np.square(values) / np.abs(table[rows, rows, :])
        gains = np.where(~inside & ~dropped & (values > 0.0), worth, 0.0)
        cheapest = np.where(inside, worth, np.inf).argmin(axis=0)
        drop = np.where(negative, held.argmin(axis=0), cheapest)
        pivots = np.where(allowed, gains.argmax(axis=0), drop)
        going = ~allowed | (gains.max(axis=0) > _NEGLIGIBLE_GAIN * score)
        if not going.any():
            break
        table = np.compress(going, table, axis=-1)
        inside, dropped = inside[:, going], dropped[:, going]
        vertices, pivots, adding = vertices[going], pivots[going], allowed[going]
        _sweep(table, pivots, adding)
        inside[pivots, np.arange(len(pivots))] = adding
        dropped[pivots, np.arange(len(pivots))] = ~adding
    return best


def _sweep_row(table: Floats, row: int, where: Bools) -> None:
    """Take the same bone into the regression for every vertex that `where` marks."""
    column = table[row].copy()
    inverse = where / column[row]
    scaled = column * inverse
    table -= column[:, None] * scaled
    scaled[row] = -inverse
    table[row] = table[:, row] = np.where(where, scaled, column)


def _sweep(table: Floats, pivots: Ints, adding: Bools) -> None:
    """Take one bone for each vertex into the regression, or out of it."""
    each = np.arange(len(pivots))
    column = np.ascontiguousarray(table[:, pivots, each])
    inverse = 1.0 / column[pivots, each]
    scaled = column * inverse
    table -= column[:, None] * scaled
    scaled *= np.where(adding, 1.0, -1.0)
    scaled[pivots, each] = -inverse
    table[:, pivots, each] = scaled
    table[pivots, :, each] = scaled.T
