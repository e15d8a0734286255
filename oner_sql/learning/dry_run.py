"""What a fit of a large table would send, as far as is known before any row is read."""

from typing import NamedTuple

from oner_sql.counting import targets
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import Roles
from oner_sql.learning.screening import LEAST_ROWS
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.splitting.criteria import OBJECTIVES


class DryRun(NamedTuple):
    statements: list[str]
    # On engines that bill by bytes: in how many statements each column is read, zooms aside.
    reads: dict[str, int]


def dry_run(source: Source, roles: Roles, options: Options, has_holdout: bool) -> DryRun:
    engine, scan = source.engine, source.scan
    profile = Profile(engine, scan, roles, options, LEAST_ROWS, LEAST_ROWS)
    statements = [
        targets.first_statement(engine, scan, roles, options),
        *profile.statements(roles.features),
    ]
    if not engine.dialect.bills_by_bytes:
        return DryRun(statements, {})
    assert roles.target is not None
    levels = options.depth + (roles.per is not None)
    is_mean = OBJECTIVES[options.objective].predicts == "mean"
    is_numeric = roles.is_ordered(roles.target) and roles.target not in roles.cuts
    may_screen = options.screen and not profile.is_exact and len(roles.features) > 2
    batches = -(-len(roles.features) // engine.dialect.stack_columns)
    counts = levels * (1 + (may_screen and not is_mean and not has_holdout))
    omits = options.missing == "omit"
    reads = dict.fromkeys((c.source.name for c in roles.features), 1 + counts + omits + is_mean)
    everywhere = 1 + counts * batches + is_mean + has_holdout
    reads[roles.target.name] = max(everywhere, 2 + levels * batches if is_numeric else 0)
    reads |= {
        column.name: everywhere for column in (roles.weight, roles.per, *roles.dealing) if column
    }
    if has_holdout and not roles.dealing:
        reads |= dict.fromkeys((c.name for c in _may_be_hashed(roles)), everywhere + omits)
    return DryRun(statements, reads)


def _may_be_hashed(roles: Roles) -> list[Column]:
    """A holdout is dealt by the first float or, with none, by any columns."""
    columns = [feature.source for feature in roles.features]
    return [column for column in columns if column.kind is Kind.FLOAT][:1] or columns
