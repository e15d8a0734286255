"""The default method: the labelled intervals that maximise `correct - penalty * cuts`."""

import math

import numpy as np

from oner_sql.schema.ordinals import Array

_GRAIN = 1024
_BLOCK_COUNTS = 16_384


def cut_penalty(errors: float, classes: int, noise: float = 1.0) -> float:
    """What a cut must gain, given the majority class's errors and the variance of one of them."""
    # With very many classes, a cut that finds a whole class must still pay for itself.
    half_a_class = errors / max(classes - 1, 1) / 2
    return on_grid(1 + min(0.01 * errors, 1.5 * math.sqrt(errors * noise), half_a_class))


def on_grid(penalty: float) -> float:
    """A binary fraction keeps the sums exact. The extra half step makes fewer cuts win a tie."""
    return (math.floor(penalty * _GRAIN) + 0.5) / _GRAIN


def interval_starts(statistics: Array, penalty: float) -> list[int]:
    """The first cell of each interval but the first.

    Of equally good rules, the last interval gets the smallest class, then the earliest start.
    """
    running = _running(statistics)
    best, last_class = _best_prefixes(running, penalty)
    starts = [len(statistics)]
    while end := starts[-1]:
        starts.append(int((best[:end] - running[last_class[end], :end]).argmax()))
    return starts[-2:0:-1]


def best_score(statistics: Array, penalty: float) -> float:
    return float(_best_prefixes(_running(statistics), penalty)[0][-1] + penalty)


def _running(statistics: Array) -> Array:
    running = np.zeros((statistics.shape[1], len(statistics) + 1))
    np.cumsum(statistics.T, axis=1, out=running[:, 1:])
    return running


def _best_prefixes(running: Array, penalty: float) -> tuple[Array, Array]:
    """For every i: the best score of the first i cells, and the class that it ends in.

    Each interval is charged the penalty. A sweep lets every prefix end in one more interval, so
    a block of cells takes about one sweep per cut in it, and the rest of the work is NumPy's.
    """
    classes, prefixes = running.shape
    best, last_class = np.zeros(prefixes), np.zeros(prefixes, dtype=np.intp)
    # For each class, the best that a prefix before this block offers an interval of it.
    offered = np.zeros((classes, 1))
    step = max(_BLOCK_COUNTS // classes, 16)
    for start in range(1, prefixes, step):
        block = slice(start, start + step)
        gained = running[:, block]
        offers, scores = offered, np.full(gained.shape[1], -np.inf)
        while not np.array_equal(scores, scores := (offers + gained).max(axis=0) - penalty):
            offers = np.maximum(np.maximum.accumulate(scores - gained, axis=1), offered)
        best[block], last_class[block] = scores, (offers + gained).argmax(axis=0)
        offered = offers[:, -1:]
    return best, last_class
