"""What a fit of a large table would send, as far as is known before any row is read."""

from typing import NamedTuple

from oner_sql.counting import targets
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import ColumnSetup
from oner_sql.learning.screening import LEAST_ROWS
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.splitting.criteria import OBJECTIVES


class DryRun(NamedTuple):
    statements: list[str]
    # On engines that bill by bytes: in how many statements each column is read, zooms aside.
    reads: dict[str, int]


def dry_run(source: Source, setup: ColumnSetup, options: Options, has_holdout: bool) -> DryRun:
    engine, scan = source.engine, source.scan
    profile = Profile(engine, scan, setup.roles, setup.treatment, options, LEAST_ROWS, LEAST_ROWS)
    statements = [
        targets.first_statement(engine, scan, setup, options),
        *profile.statements(setup.roles.features),
    ]
    if not engine.dialect.bills_by_bytes:
        return DryRun(statements, {})
    assert setup.roles.target is not None
    levels = options.depth + (setup.roles.per is not None)
    is_mean = OBJECTIVES[options.objective].predicts == "mean"
    is_numeric = (
        setup.treatment.is_ordered(setup.roles.target)
        and setup.roles.target not in setup.constraints.cuts
    )
    may_screen = options.screen and not profile.is_exact and len(setup.roles.features) > 2
    batches = -(-len(setup.roles.features) // engine.dialect.stack_columns)
    counts = levels * (1 + (may_screen and not is_mean and not has_holdout))
    omits = options.missing == "omit"
    reads = dict.fromkeys(
        (c.source.name for c in setup.roles.features), 1 + counts + omits + is_mean
    )
    everywhere = 1 + counts * batches + is_mean + has_holdout
    reads[setup.roles.target.name] = max(everywhere, 2 + levels * batches if is_numeric else 0)
    reads |= {
        column.name: everywhere
        for column in (setup.roles.weight, setup.roles.per, *setup.roles.fold_columns)
        if column
    }
    if has_holdout and not setup.roles.fold_columns:
        reads |= dict.fromkeys((c.name for c in _may_be_hashed(setup)), everywhere + omits)
    return DryRun(statements, reads)


def _may_be_hashed(setup: ColumnSetup) -> list[Column]:
    """A holdout is dealt by the first float or, with none, by any columns."""
    columns = [feature.source for feature in setup.roles.features]
    return [column for column in columns if column.kind is Kind.FLOAT][:1] or columns
