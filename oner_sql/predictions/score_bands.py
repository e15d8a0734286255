"""A card of means has hundreds of scores, so its evaluation is told in bands of them."""

import numpy as np

from oner_sql.metrics.gains import PredictionGroup
from oner_sql.metrics.sums import MomentSums
from oner_sql.rules.stats import tidy
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import band_starts, merge_runs, sum_runs

# There are about so many bands, each of so many rows at least, so that none shows one row's value.
_BANDS = 50
_LEAST_ROWS = 10
# A band's squares keep the digits that every engine agrees on.
_SQUARES_DIGITS = 9


def prediction_groups(predictions: Array, errors: MomentSums) -> tuple[PredictionGroup, ...]:
    """Return bands of the predictions, from the highest down. `errors` are about each one.

    The bands give exactly the same R², RMSE and MAE as the predictions themselves.
    """
    filled = np.flatnonzero(errors.weight)
    order = filled[np.argsort(-predictions[filled], kind="stable")]
    predictions, errors = predictions[order], errors[order]
    starts = band_starts(errors.rows, _BANDS, _LEAST_ROWS)
    centres = sum_runs(predictions * errors.weight, starts) / sum_runs(errors.weight, starts)
    centres = np.array([tidy(centre) for centre in centres.tolist()])
    band_of = np.searchsorted(starts, np.arange(len(order)), side="right")
    about_centres = merge_runs(errors.recentred(centres[band_of] - predictions), starts)
    squared_errors = sum_runs(errors.squares, starts).tolist()
    return tuple(
        PredictionGroup(
            centre,
            about_centres[band].to_stats(centre),
            float(f"{squared_errors[band]:.{_SQUARES_DIGITS}g}"),
        )
        for band, centre in enumerate(centres.tolist())
    )
