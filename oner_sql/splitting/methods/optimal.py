"""The default method: the labelled intervals that maximise `correct - penalty * cuts`."""

import math

import numpy as np

from oner_sql.schema.ordinals import Array
from oner_sql.splitting.methods.cumulative import cumulative_by_class

# Besides one error, a cut must remove the lesser of this share of the errors,
_SHARE_OF_ERRORS = 0.01
# and this many of their standard deviations, which is more than chance would remove.
_STANDARD_DEVIATIONS = 1.5
# A power of two, so that penalties add up exactly.
_GRID_STEPS_PER_ROW = 1024
# Cells are searched in blocks of about this many (cell, class) entries.
_ENTRIES_PER_BLOCK = 16_384
_LEAST_CELLS_PER_BLOCK = 16


def cut_penalty(errors: float, classes: int, noise: float = 1.0) -> float:
    """Return the number of errors that a cut must remove to be worth making.

    `errors` are those of predicting the majority class. `noise` is the variance of one error, which
    is 1 unless rows have weights.
    """
    share = _SHARE_OF_ERRORS * errors
    beyond_chance = _STANDARD_DEVIATIONS * math.sqrt(errors * noise)
    # With very many classes, a cut that finds a whole class must still pay for itself.
    half_a_class = errors / max(classes - 1, 1) / 2
    return on_grid(1 + min(share, beyond_chance, half_a_class))


def on_grid(penalty: float) -> float:
    """Return the penalty rounded to a binary fraction, so that sums of penalties are exact.

    The result lies halfway between two steps of the grid, which makes fewer cuts win a tie.
    """
    return (math.floor(penalty * _GRID_STEPS_PER_ROW) + 0.5) / _GRID_STEPS_PER_ROW


def interval_starts(weight_by_class: Array, penalty: float) -> list[int]:
    """Return the position of the first cell of each of the best intervals, after the first.

    `weight_by_class` has a row for each cell. Of equally good rules, the last interval gets the
    smallest class, then the earliest start.
    """
    cumulative = cumulative_by_class(weight_by_class)
    best, last_class = _best_prefixes(cumulative, penalty)
    # Walk back from the last interval to the first.
    starts = []
    end = len(weight_by_class)
    while end > 0:
        score_by_start = best[:end] - cumulative[last_class[end], :end]
        start = int(score_by_start.argmax())
        if start > 0:
            starts.append(start)
        end = start
    return starts[::-1]


def best_score(weight_by_class: Array, penalty: float) -> float:
    """Return the weight that the best intervals get right, less the penalty for each cut."""
    best, _ = _best_prefixes(cumulative_by_class(weight_by_class), penalty)
    # Each interval paid the penalty, and there is one more interval than there are cuts.
    return float(best[-1] + penalty)


def _best_prefixes(cumulative: Array, penalty: float) -> tuple[Array, Array]:
    """Return, for every i, the best score of the first i cells and the class of its last interval.

    This is dynamic programming in which each interval pays the penalty:

        best[i] = max over classes k of (best_start[k, i] + cumulative[k, i]) - penalty
        best_start[k, i] = max over j < i of (best[j] - cumulative[k, j])

    A loop over cells would be slow, so both lines are applied to a whole block of cells until
    nothing changes. Each sweep allows one more interval, so a block takes about one for each cut.
    """
    classes, prefixes = cumulative.shape
    best = np.zeros(prefixes)
    last_class = np.zeros(prefixes, dtype=np.intp)
    best_start_before_block = np.zeros((classes, 1))
    block_size = max(_ENTRIES_PER_BLOCK // classes, _LEAST_CELLS_PER_BLOCK)
    for first in range(1, prefixes, block_size):
        block = slice(first, first + block_size)
        in_block = cumulative[:, block]
        best_start = best_start_before_block
        previous_scores = np.full(in_block.shape[1], -np.inf)
        while True:
            scores = (best_start + in_block).max(axis=0) - penalty
            if np.array_equal(scores, previous_scores):
                break
            best_start_in_block = np.maximum.accumulate(scores - in_block, axis=1)
            best_start = np.maximum(best_start_in_block, best_start_before_block)
            previous_scores = scores
        best[block] = scores
        last_class[block] = (best_start + in_block).argmax(axis=0)
        best_start_before_block = best_start[:, -1:]
    return best, last_class
