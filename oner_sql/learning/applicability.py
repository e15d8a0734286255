"""Where each option of learning applies. One that was given and cannot apply is refused.

An option counts as given if it is not at its default. docs/options.md has the same table.
"""

from collections.abc import Collection
from dataclasses import dataclass

from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.schema.checks import check_choice
from oner_sql.schema.columns import Kind
from oner_sql.schema.options import Options
from oner_sql.splitting.criteria import OBJECTIVES
from oner_sql.splitting.methods import METHODS

# What `bin` predicts without a target.
NOTHING = "nothing"

_COMMANDS = ("fit", "cv", "rank", "bin")
_MODELLING = ("fit", "cv")
_OF_CLASSES = ("class", "rate")
_PREDICTIONS = (*_OF_CLASSES, "mean", NOTHING)
_PREDICTED = {
    "class": "a class",
    "rate": "a rate",
    "mean": "a mean",
    NOTHING: "bins without a target",
}
_OPTIMISING = [name for name, method in METHODS.items() if method.optimises]
_SUPERVISED = [name for name, method in METHODS.items() if method.uses_target]
_UNSUPERVISED = [name for name in METHODS if name not in _SUPERVISED]
_DEFAULTS = Options()


@dataclass(frozen=True)
class Scope:
    """Where an option applies, and what to tell a user who gave it elsewhere."""

    advice: str
    commands: Collection[str] = _COMMANDS
    predictions: Collection[str] = _PREDICTIONS
    methods: Collection[str] = tuple(METHODS)


_NEEDS_OPTIMAL = "it needs the method optimal, so drop it or --method"
_COMBINES = "depth and per combine columns, and here each stands alone, so drop it or use fit"
_NEEDS_CLASSES = "it is about classes, so drop it or name a target that has them"
_BINS_ADVICE = (
    "it is for the methods length, content and clusters, and for cutting a numeric target into "
    "classes; for fewer rules, give --max-rules"
)
# An option applies where all of its scopes hold. One that is not here applies everywhere.
SCOPES = {
    "depth": [Scope(_COMBINES, commands=_MODELLING), Scope(_NEEDS_OPTIMAL, methods=_OPTIMISING)],
    "per": [Scope(_COMBINES, commands=_MODELLING)],
    "max_rules": [Scope(_NEEDS_OPTIMAL, methods=_OPTIMISING)],
    "min_share": [Scope(_NEEDS_OPTIMAL, methods=_OPTIMISING)],
    "monotonic": [
        Scope(_NEEDS_OPTIMAL, methods=_OPTIMISING),
        Scope("monotonic is for rates and means, so add --objective", predictions=("rate", "mean")),
    ],
    "min_bucket": [Scope("drop it, or add --method holte", methods=["holte"])],
    "positive": [Scope(_NEEDS_CLASSES, predictions=_OF_CLASSES)],
    "class_weight": [Scope(_NEEDS_CLASSES, predictions=_OF_CLASSES)],
    "ties": [
        Scope("it chooses among columns, so drop it", commands=(*_MODELLING, "rank")),
        Scope(_NEEDS_CLASSES, predictions=_OF_CLASSES),
    ],
    "unseen": [Scope("it is about a model's answers, so drop it", commands=_MODELLING)],
    "seed": [Scope("it deals rows into folds, so drop it", commands=_MODELLING)],
}


def check(command: str, options: Options, has_target: bool = True) -> None:
    """Refuse what cannot go together, before any source is opened."""
    check_choice("method", options.method, tuple(METHODS))
    check_choice("objective", options.objective, tuple(OBJECTIVES))
    predicts = OBJECTIVES[options.objective].predicts if has_target else NOTHING
    method = METHODS[options.method]
    if predicts == "mean" and method.uses_target and not method.optimises:
        raise InputError(
            f"a mean needs the method optimal, or one of {', '.join(_UNSUPERVISED)}, not "
            f"{options.method}; drop --method, or ask for --objective rate"
        )
    for name, scopes in SCOPES.items():
        for scope in scopes if _is_given(options, name) else ():
            if command not in scope.commands:
                raise _refusal(name, command, scope.advice)
            if options.method not in scope.methods:
                raise _refusal(name, f"the method {options.method}", scope.advice)
            if predicts not in scope.predictions:
                raise _refusal(name, _PREDICTED[predicts], scope.advice)
    if options.class_weight and command not in _MODELLING and not method.uses_target:
        raise _refusal("class_weight", f"bins by {options.method}", "drop it or --method")
    check_bins(options, may_cut_target=predicts in _OF_CLASSES)


def check_bins(options: Options, may_cut_target: bool) -> None:
    """Refuse `bins` unless the method or the target has a use for it."""
    if options.bins is not None and options.method in _SUPERVISED and not may_cut_target:
        raise _refusal("bins", f"the method {options.method} with this target", _BINS_ADVICE)


def check_seed(options: Options, deals_rows: bool) -> None:
    if _is_given(options, "seed") and not deals_rows:
        raise InputError(
            "seed only changes how rows are dealt into folds or a holdout share, and none are "
            "dealt here; drop it"
        )


def check_columns(options: Options, setup: ColumnSetup) -> None:
    """Refuse what the source's columns leave no use for, before any of its rows are counted."""
    target = setup.roles.target
    is_cuttable = (
        target is not None
        and setup.treatment.is_ordered(target)
        and target not in setup.constraints.cuts
    )
    check_bins(options, may_cut_target=is_cuttable)
    if _is_given(options, "monotonic") and not any(
        map(setup.treatment.is_ordered, setup.roles.features)
    ):
        raise _refusal("monotonic", "these features", "levels have no order, so drop it")
    parts = [
        column.part for column in (*setup.roles.features, setup.roles.per) if column and column.part
    ]
    if options.date_parts and not parts:
        raise _refusal("date_parts", "these features", "none holds dates or timestamps, so drop it")
    if _is_given(options, "time_zone") and all(p.of.kind is not Kind.TIMESTAMPTZ for p in parts):
        raise InputError(
            f"time_zone says where the parts of zoned timestamps are taken, and no feature is such "
            f"a part, so {quoted(options.time_zone)} would change nothing; drop it, or give "
            "--date-parts and a column that has a zone"
        )


def options_of_other_methods(method: str) -> list[str]:
    """Return the options that are settings of some methods, but not of this one."""
    owners = {"bins": _UNSUPERVISED, "min_bucket": ["holte"]}
    return [name for name, methods in owners.items() if method not in methods]


def _is_given(options: Options, name: str) -> bool:
    value = getattr(options, name)
    if name in ("min_share", "monotonic"):  # 0 and an empty mapping ask for nothing
        return bool(value)
    return bool(value != getattr(_DEFAULTS, name))


def _refusal(option: str, place: str, advice: str) -> InputError:
    return InputError(f"{option} does not apply to {place}; {advice}")
