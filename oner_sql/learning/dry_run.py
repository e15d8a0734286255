"""What a fit of a large table would send, as far as is known before any row is read."""

import math
from typing import NamedTuple

from oner_sql.counting import target_rows
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import ColumnSetup, Roles
from oner_sql.learning import applicability, screening
from oner_sql.learning.cards import regression
from oner_sql.predictions import PREDICTORS
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source


class DryRun(NamedTuple):
    """The statements that a fit would begin with, and what it would read in all."""

    statements: list[str]
    # In how many statements each column is read, refinements aside: for a scorecard, and on
    # engines that bill by bytes.
    reads: dict[str, int]


def dry_run(source: Source, setup: ColumnSetup, options: Options, has_holdout: bool) -> DryRun:
    """Return the plan of a fit, for a table that is large enough to be screened."""
    engine, scan, rows = source.engine, source.scan, screening.LEAST_ROWS
    profile = Profile(engine, scan, setup.roles, setup.treatment, options, rows, rows)
    statements = [
        target_rows.first_statement(engine, scan, setup, options),
        *profile.statements(setup.roles.features),
    ]
    if options.scorecard:
        return DryRun(statements, _reads_for_a_card(profile, setup, options, has_holdout))
    if not engine.dialect.bills_by_bytes:
        return DryRun(statements, {})
    return DryRun(statements, _reads(profile, setup, options, has_holdout))


def _reads(
    profile: Profile, setup: ColumnSetup, options: Options, has_holdout: bool
) -> dict[str, int]:
    """Return in how many statements each of the source's columns is read."""
    roles, predictor = setup.roles, PREDICTORS[options.objective]
    assert roles.target is not None
    depths = options.depth if roles.per is None else options.depth + 1
    batches = math.ceil(len(roles.features) / profile.engine.dialect.stack_columns)
    # Without a count, `screening.applies` cannot be asked. This takes the totals to be known where
    # the target has classes, and the engine to be able to draw a sample.
    is_screened = screening.is_worth_trying(profile) and predictor.has_classes and not has_holdout
    # Each depth takes a count and, if it is screened, a sample.
    counts = 2 * depths if is_screened else depths
    error_counts = 1 if predictor.sums.error_terms else 0
    holdout_counts = 1 if has_holdout else 0
    # A key's rows are compared, and counts are checked, in a statement each.
    checks = sum(column is not None for column in (roles.key, roles.count))
    omitting_counts = 1 if options.missing == "omit" else 0

    # Every column is also read once before any count.
    # A feature is in one batch, and the others are in all.
    of_a_feature = 1 + counts + omitting_counts + error_counts
    in_every_count = 1 + counts * batches + error_counts + holdout_counts + checks
    of_the_target = in_every_count
    if applicability.may_cut_target(setup):  # it is then counted by value too
        of_the_target = max(in_every_count, 2 + depths * batches + checks)

    reads = {feature.source.name: of_a_feature for feature in roles.features}
    for column in roles.target.sources:
        reads[column.name] = of_the_target
    for key in (roles.weight, roles.count, roles.per, roles.key, roles.fold_column):
        if key is not None:
            reads[key.name] = in_every_count
    if has_holdout and roles.key is None:
        for column in _may_be_hashed(roles):
            reads[column.name] = in_every_count + omitting_counts
    return reads


def _reads_for_a_card(
    profile: Profile, setup: ColumnSetup, options: Options, has_holdout: bool
) -> dict[str, int]:
    """Return the most for a scorecard, as if every column were on it and took every step."""
    roles, engine = setup.roles, profile.engine
    assert roles.target is not None
    features = len(roles.features)
    is_rate = PREDICTORS[options.objective].has_classes
    regressing = regression.most_reads(engine, features, options.card_features, is_rate)
    keyed = 1 if roles.key is not None else 0
    omitting = 1 if options.missing == "omit" else 0
    # Both kinds of column are read by the test of the sample's hash, and by the count by score.
    in_common = 2 + regressing + 2 * keyed + (1 if has_holdout else 0)
    # A feature is also profiled and binned, and read twice more if any rows lack a target.
    reads = {feature.source.name: in_common + 4 + omitting for feature in roles.features}
    counts = features
    if engine.dialect.shape == "stacked":
        counts = math.ceil(features / engine.dialect.stack_columns)
    for column in (roles.target, roles.weight, roles.count, roles.key):
        if column is not None:
            reads[column.name] = in_common + 2 + counts
    return reads


def _may_be_hashed(roles: Roles) -> list[Column]:
    """Return the columns that may pick the holdout: the first float or, without one, any."""
    columns = [feature.source for feature in roles.features]
    if roles.count is not None:  # the rows are then ranked by them all
        return columns
    floats = [column for column in columns if column.kind is Kind.FLOAT]
    return floats[:1] if floats else columns
