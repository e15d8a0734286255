"""The functions that start from a source or a file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from oner_sql import storage
from oner_sql.binning import Binning
from oner_sql.counting import roles
from oner_sql.counting.fold_plans import (
    FoldPlan,
    FoldsFromColumn,
    HoldoutFilter,
    HoldoutShare,
    KFolds,
)
from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.evaluating import comparing
from oner_sql.learning import (
    applicability,
    column_bins,
    column_ranking,
    dry_run,
    fitting,
    validating,
)
from oner_sql.learning.cards import fitting as card_fitting
from oner_sql.learning.column_bins import BinLabels
from oner_sql.learning.training import TrainingSet, prepare, prepare_for_rate_or_mean
from oner_sql.model import Model
from oner_sql.outputs.output import FilePath, input_files
from oner_sql.predictions import PREDICTORS
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.results.bins import Bins
from oner_sql.results.comparison import Comparison
from oner_sql.results.ranking import Ranking
from oner_sql.schema.access import Access, access_options, shared_reading
from oner_sql.schema.checks import check_choice
from oner_sql.schema.options import Options, split_options
from oner_sql.scoring.binding import NewRows
from oner_sql.sources.opening import opened
from oner_sql.sources.source import Source
from oner_sql.splitting.methods import METHODS

_DEFAULT_FOLDS = 10
# The objective that `rank` and a scorecard start from, as does `bin` if an option needs one.
_RATE = "rate"


def fit(
    source: Any,
    target: str | None = None,
    *,
    db: Any = None,
    holdout: float | None = None,
    holdout_where: str | None = None,
    key: str | None = None,
    **options: Any,
) -> Model:
    """Find the column that best predicts `target` (by default the last), and the rules on it.

    Without `db`, the source is a file, a glob, a data frame or a DuckDB relation. With `db`, it
    is a table, a view or one SELECT. `depth` lets rules read several columns, `objective`
    asks for a rate or a mean, and `scorecard` for a sum of one-column rules. `holdout` keeps that
    share of the rows for evaluation, and `holdout_where` keeps those that pass. Rows with the same
    `key` are of one entity, and stay on one side of a `holdout`. docs/options.md lists the rest.
    """
    settings, access = _checked_options("fit", {**options, "key": key}, db)
    plan = _holdout_plan(settings, holdout, holdout_where)
    learn = card_fitting.fit if settings.scorecard else fitting.fit
    with _opened_source(source, target, settings, access, plan) as (table, setup):
        training = _prepared("fit", table, setup, settings, options, plan)
        learned = learn(training, has_holdout=plan is not None)
    return Model(learned, input_files(source, db))


def cross_validate(
    source: Any,
    target: str | None = None,
    *,
    db: Any = None,
    folds: int | None = None,
    key: str | None = None,
    fold_column: str | None = None,
    **options: Any,
) -> Evaluation:
    """Choose the columns and their rules afresh without each fold, and test them on that fold.

    There are ten folds by default, and rows with the same `key` stay in one. `fold_column` gives
    the folds outright.
    """
    settings, access = _checked_options("cv", {**options, "key": key}, db)
    plan = _validation_plan(settings, folds, fold_column)
    with _opened_source(source, target, settings, access, plan) as (table, setup):
        return validating.cross_validate(_prepared("cv", table, setup, settings, options, plan))


def rank(source: Any, target: str | None = None, *, db: Any = None, **options: Any) -> Ranking:
    """Return every column by strength, each in its own bins, with any sign of a leak.

    The objective defaults to "mean" for a number with over two values, and otherwise to "rate".
    """
    if _predicts_classes(options.get("objective")):
        raise InputError(
            "rank sorts columns by rates or means; for accuracy, see the ranking of fit"
        )
    settings, access = _checked_options("rank", options, db)
    with _opened_source(source, target, settings, access) as (table, setup):
        return column_ranking.rank_columns(_prepared("rank", table, setup, settings, options))


def bin(
    source: Any,
    target: str | None = None,
    *,
    db: Any = None,
    labels: BinLabels = None,
    **options: Any,
) -> Binning:
    """Cut every column into bins. Under the objectives "rate" and "mean", levels are grouped too.

    The method defaults to "optimal" with a target, and to "length" without one. `labels` names
    the bins: one list for all columns, or a mapping of column to list.
    """
    asks_for_rates = bool(options.get("monotonic")) or options.get("positive") is not None
    if asks_for_rates and options.get("objective") is None:
        options["objective"] = _RATE
    objective = options.get("objective")
    asks_for_numbers = objective is not None and not _predicts_classes(objective)
    is_supervised = target is not None or asks_for_numbers
    if not options.get("method"):
        options["method"] = "optimal" if is_supervised else "length"
    check_choice("method", options["method"], tuple(METHODS))
    has_target = is_supervised or METHODS[options["method"]].uses_target
    settings, access = _checked_options("bin", options, db, has_target)
    with _opened_source(source, target, settings, access, has_target=has_target) as (table, setup):
        bins = column_bins.bin_columns(table, setup, settings, labels)
        return Binning(bins, input_files(source, db))


def compare(
    old: Model | FilePath,
    new: Model | FilePath,
    source: Any,
    *,
    db: Any = None,
    where: str | None = None,
    **access: Any,
) -> Comparison:
    """Evaluate two models, or model files, on the same rows, and say what the new one gains."""
    before, after = (each if isinstance(each, Model) else load_model(each) for each in (old, new))
    options = access_options({**access, "db": db})
    comparing.check_comparable(before.predictor, after.predictor)
    reading = shared_reading(before.learned.reading, after.learned.reading)
    rows = NewRows(source, options, where, reading)
    return comparing.compare(before.predictor, after.predictor, rows)


def load(path: FilePath) -> Any:
    """Read the `Model` or the `Binning` that `save` wrote."""
    saved = storage.read(path)
    return Binning(saved) if isinstance(saved, Bins) else Model(saved)


def load_model(path: FilePath) -> Model:
    """Read a `Model`, and refuse saved bins."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"a {type(path).__name__} is not a model; pass a Model, or the file it saved"
        )
    model = load(path)
    if not isinstance(model, Model):
        raise InputError(
            f"{quoted(path, 200)} holds bins, not a model; pass a file written by fit --output"
        )
    return model


def plan_fit(
    source: Any,
    target: str | None = None,
    *,
    db: Any = None,
    holdout: float | None = None,
    holdout_where: str | None = None,
    key: str | None = None,
    **options: Any,
) -> dry_run.DryRun:
    """Return what is known of a fit before any row is read."""
    settings, access = _checked_options("fit", {**options, "key": key}, db)
    plan = _holdout_plan(settings, holdout, holdout_where)
    with _opened_source(source, target, settings, access, plan, schema_only=True) as (table, setup):
        return dry_run.dry_run(table, setup, settings, has_holdout=plan is not None)


def _predicts_classes(objective: Any) -> bool:
    """Return whether an objective predicts a class. An unknown one is refused with the options."""
    is_known = isinstance(objective, str) and objective in PREDICTORS
    return is_known and not PREDICTORS[objective].predicts_numbers


def _checked_options(
    command: str, given: Mapping[str, Any], db: Any, has_target: bool = True
) -> tuple[Options, Access]:
    """Return a command's options for learning and for reaching the source, once checked."""
    if not given.get("objective") and (command == "rank" or given.get("scorecard")):
        given = {**given, "objective": _RATE}
    options, access = split_options({**given, "db": db})
    applicability.check(command, options, has_target)
    applicability.check_room_for_special_values(options)
    if command in ("rank", "bin") or options.scorecard:  # which need the figures of every column
        options = replace(options, screen=False)
    return options, access


def _prepared(
    command: str,
    table: Source,
    setup: ColumnSetup,
    options: Options,
    given: Mapping[str, Any],
    plan: FoldPlan | None = None,
) -> TrainingSet:
    """Return the training set. Unless told, a ranking or a card takes the mean of a number."""
    is_undecided = not given.get("objective") and options.positive is None
    if is_undecided and (command == "rank" or options.scorecard):
        return prepare_for_rate_or_mean(command, table, setup, options, plan)
    return prepare(table, setup, options, plan)


def _validation_plan(options: Options, folds: int | None, fold_column: str | None) -> FoldPlan:
    """Return the plan of a cross-validation's folds."""
    if folds is not None and fold_column is not None:
        raise InputError("folds and fold_column both decide the folds; give one of them")
    applicability.check_seed(options, shuffles_rows=fold_column is None)
    if fold_column is None:
        return KFolds(_DEFAULT_FOLDS if folds is None else folds)
    if options.key is not None:
        raise InputError("key and fold_column both decide the folds; give one of them")
    return FoldsFromColumn(fold_column)


def _holdout_plan(options: Options, share: float | None, where: str | None) -> FoldPlan | None:
    """Return the plan that holds some rows out, or None if none are to be."""
    applicability.check_seed(options, shuffles_rows=share is not None)
    if where is None:
        return None if share is None else HoldoutShare(share)
    if share is not None:
        raise InputError("holdout_where says which rows to hold out; drop holdout")
    return HoldoutFilter(where)


@contextmanager
def _opened_source(
    source: Any,
    target: str | None,
    options: Options,
    access: Access,
    plan: FoldPlan | None = None,
    has_target: bool = True,
    schema_only: bool = False,
) -> Iterator[tuple[Source, ColumnSetup]]:
    """Open the source, and match the options to its columns."""
    target = None if target is None else str(target)
    fold_column = None if plan is None else plan.fold_column
    usage = roles.usage_of(options, target, fold_column, has_target)
    with opened(source, access, replace(usage, schema_only=schema_only), options.where) as table:
        setup = roles.assign_roles(
            table, options, target, fold_column, has_target, may_scan=not schema_only
        )
        applicability.check_columns(options, setup)
        yield table, setup
