"""The choice of a splitter and of its limits, from the user's options and their defaults."""

from dataclasses import replace

from oner_sql.schema.options import Options
from oner_sql.splitting.constraints import Constraints
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.criteria.penalties import FOR_LINES
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.splitters.in_trees import TerminalSplitter
from oner_sql.splitting.splitters.lines import LineSplitter
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import (
    BinSplitter,
    OneRSplitter,
    PublishedBinSplitter,
    PublishedSplitter,
)

# Bins have low penalties, so an ample size keeps their rates and means steady.
_DEFAULT_SHARE_OF_A_BIN = 0.05
# A card's lines may be smaller, down to this share or to so many rows.
_DEFAULT_SHARE_OF_A_LINE = 0.005
_DEFAULT_ROWS_OF_A_LINE = 20
# Rounding makes 7% of 100 rows 7, and not a little more.
_ROWS_DECIMALS = 6


def max_rules(criterion: type[Criterion], options: Options) -> int | None:
    """Return the limit on rules that holds, or None if there is none."""
    return criterion.default_max_rules if options.max_rules is None else options.max_rules


def splitter_for_rules(
    criterion: Criterion, options: Options, constraints: Constraints, held_out: int | None = None
) -> Splitter:
    """Return the splitter for the root of a model."""
    sort: type[Splitter]
    if options.depth > 1:
        sort = TerminalSplitter
    elif METHODS[options.method].optimises:
        sort = OneRSplitter
    else:
        sort = PublishedSplitter
    most = max_rules(type(criterion), options)
    splitter = sort(_as_asked(criterion, options), options, constraints, most, held_out=held_out)
    if options.min_share is None:
        return replace(splitter, ample_rows=criterion.ample_rows)
    return replace(splitter, min_rows=_rows_in(options.min_share, criterion))


def splitter_for_bins(
    criterion: Criterion, options: Options, constraints: Constraints, *, for_ranking: bool
) -> Splitter:
    """Return the splitter for each column's own bins.

    A value that is rare and strong gets a bin below the least size, unless the user set that size
    and the bins are to be kept.
    """
    if options.unseen != "majority":  # bins take any value
        options = replace(options, unseen="majority")
    most = max_rules(type(criterion), options)
    criterion = _as_asked(criterion, options).for_bins()
    if not METHODS[options.method].optimises:
        return PublishedBinSplitter(criterion, options, constraints, most)
    share = _DEFAULT_SHARE_OF_A_BIN if options.min_share is None else options.min_share
    rows = _rows_in(share, criterion)
    if options.min_share is None or for_ranking:
        return BinSplitter(criterion, options, constraints, most, ample_rows=rows)
    return BinSplitter(criterion, options, constraints, most, min_rows=rows)


def splitter_for_lines(
    criterion: Criterion, options: Options, constraints: Constraints, held_out: int | None
) -> Splitter:
    """Return the splitter for a scorecard's lines: bins that pay more each, and may be smaller."""
    of_bins = splitter_for_bins(criterion, options, constraints, for_ranking=False)
    criterion = replace(of_bins.criterion.likelihood, penalties=FOR_LINES)
    ample_rows = max(
        _rows_in(_DEFAULT_SHARE_OF_A_LINE, criterion),
        _DEFAULT_ROWS_OF_A_LINE * criterion.scale.rows_per_unit,
        criterion.ample_rows,
    )
    sort = LineSplitter if METHODS[options.method].optimises else PublishedBinSplitter
    return replace(
        of_bins.recast(sort, criterion),
        ample_rows=min(ample_rows, of_bins.ample_rows),
        held_out=held_out,
    )


def _as_asked(criterion: Criterion, options: Options) -> Criterion:
    """Return the criterion, which a `min_share` of 0 tells to let any few rows make a rule."""
    return criterion.trusting_few_rows() if options.min_share == 0 else criterion


def _rows_in(share: float, criterion: Criterion) -> float:
    return round(float(share * float(criterion.node_sums.rows)), _ROWS_DECIMALS)
