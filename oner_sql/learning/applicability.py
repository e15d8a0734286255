"""Where each option of learning applies. One that was given and cannot apply is refused.

An option counts as given if it is not at its default. docs/options.md has the same table.
"""

from collections.abc import Callable, Collection

from msgspec import Struct

from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.predictions import PREDICTORS
from oner_sql.predictions.predictor import Predictor
from oner_sql.schema.checks import check_choice
from oner_sql.schema.columns import Kind
from oner_sql.schema.options import EVERY_NUMBER, Options
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.splitters.from_options import max_rules

_MODELLING = ("fit", "cv")
_OPTIMISING = [name for name, method in METHODS.items() if method.optimises]
_SUPERVISED = [name for name, method in METHODS.items() if method.uses_target]
_UNSUPERVISED = [name for name in METHODS if name not in _SUPERVISED]
_DEFAULTS = Options()


class Scope(Struct, frozen=True):
    """A scope says where an option applies, and what to tell a user who gave it elsewhere.

    A field that is None sets no limit.
    """

    advice: str
    commands: Collection[str] | None = None
    methods: Collection[str] | None = None
    # What must be true of the kind of prediction. Bins without a target never pass.
    predictions: Callable[[type[Predictor]], bool] | None = None
    # Whether the model must be a scorecard, or must not be one.
    scorecard: bool | None = None

    def misfit(
        self, command: str, options: Options, predictor_type: type[Predictor] | None
    ) -> str | None:
        """Return, in words, the first of these that is out of scope, or None if none is."""
        if self.commands is not None and command not in self.commands:
            return command
        if self.methods is not None and options.method not in self.methods:
            return f"the method {options.method}"
        if self.scorecard not in (None, options.scorecard):
            return "a scorecard" if options.scorecard else "rules that are no scorecard"
        if self.predictions is None:
            return None
        if predictor_type is None:
            return "bins without a target"
        return None if self.predictions(predictor_type) else f"a {predictor_type.noun}"


_NEEDS_OPTIMAL = Scope("it needs the method optimal, so drop it or --method", methods=_OPTIMISING)
_COMBINES_COLUMNS = Scope(
    "depth and per combine columns, and here each stands alone, so drop it or use fit",
    commands=_MODELLING,
)
_NEEDS_CLASSES = Scope(
    "it is about classes, so drop it or name a target that has them",
    predictions=lambda predictor_type: predictor_type.has_classes,
)
_NEEDS_NUMBERS = Scope(
    "monotonic is for rates and means, so add --objective",
    predictions=lambda predictor_type: predictor_type.predicts_numbers,
)
_FOR_A_SCORECARD = Scope("drop it, or fit with --scorecard", commands=_MODELLING, scorecard=True)
_NOT_FOR_A_SCORECARD = Scope("each of its lines reads one column, so drop it", scorecard=False)

# An option applies where all of its scopes hold. One that is not here applies everywhere.
SCOPES = {
    "scorecard": [
        Scope("it combines columns, so drop it or use fit", commands=_MODELLING),
        Scope(
            "it predicts a rate or a mean, so drop --objective",
            predictions=lambda predictor_type: predictor_type.predicts_numbers,
        ),
    ],
    "max_features": [_FOR_A_SCORECARD],
    "scale": [
        _FOR_A_SCORECARD,
        Scope(
            "its points are in the target's own units, so drop it",
            predictions=lambda predictor_type: predictor_type.has_classes,
        ),
    ],
    "depth": [_COMBINES_COLUMNS, _NEEDS_OPTIMAL, _NOT_FOR_A_SCORECARD],
    "per": [_COMBINES_COLUMNS, _NOT_FOR_A_SCORECARD],
    "max_rules": [_NEEDS_OPTIMAL],
    "min_share": [_NEEDS_OPTIMAL],
    "monotonic": [_NEEDS_OPTIMAL, _NEEDS_NUMBERS],
    "min_bucket": [Scope("drop it, or add --method holte", methods=["holte"])],
    "key": [
        Scope("it says what counts as evidence of a target, so drop it", predictions=lambda _: True)
    ],
    "positive": [_NEEDS_CLASSES],
    "class_weight": [_NEEDS_CLASSES],
    "ties": [
        Scope("it chooses among columns, so drop it", commands=(*_MODELLING, "rank")),
        Scope("a card takes the leftmost of equal columns, so drop it", scorecard=False),
        _NEEDS_CLASSES,
    ],
    "unseen": [
        Scope("it is about a model's answers, so drop it", commands=_MODELLING),
        Scope("a card gives new values neutral points, so drop it", scorecard=False),
    ],
    "seed": [Scope("it deals rows into folds, so drop it", commands=_MODELLING)],
}
_BINS_ADVICE = (
    "it is for the methods length, content and clusters, and for cutting a numeric target into "
    "classes; for fewer rules, give --max-rules"
)


def check(command: str, options: Options, has_target: bool = True) -> None:
    """Refuse options that cannot go together, before any source is opened."""
    check_choice("method", options.method, tuple(METHODS))
    check_choice("objective", options.objective, tuple(PREDICTORS))
    predictor_type = PREDICTORS[options.objective] if has_target else None
    if predictor_type is not None:
        _check_method(options, predictor_type)
    for name, scopes in SCOPES.items():
        if not _is_given(options, name):
            continue
        for scope in scopes:
            misfit = scope.misfit(command, options, predictor_type)
            if misfit is not None:
                raise _refusal(name, misfit, scope.advice)
    if options.class_weight and command not in _MODELLING and options.method in _UNSUPERVISED:
        raise _refusal("class_weight", f"bins by {options.method}", "drop it or --method")
    check_bins(options, may_cut_target=predictor_type is not None and predictor_type.has_classes)


def _check_method(options: Options, predictor_type: type[Predictor]) -> None:
    method = METHODS[options.method]
    needs_classes = method.uses_target and not method.optimises
    if needs_classes and not predictor_type.has_classes:
        raise InputError(
            f"a {predictor_type.noun} needs the method optimal, or one of "
            f"{', '.join(_UNSUPERVISED)}, not {options.method}; drop --method, or ask for "
            "--objective rate"
        )


def check_room_for_special_values(options: Options) -> None:
    """Refuse special values that would take every rule of their column."""
    most = max_rules(PREDICTORS[options.objective].criterion, options)
    if most is None:
        return
    for_all = options.special.get(EVERY_NUMBER, ())
    for name, values in options.special.items():
        if len(set(map(str, (*values, *for_all)))) >= most:
            raise InputError(
                f"the special values of {quoted(name)} need a rule each, which leaves none of "
                f"{most} for the other values; raise --max-rules"
            )


def check_bins(options: Options, may_cut_target: bool) -> None:
    """Refuse `bins` unless the method or the target has a use for it."""
    if options.bins is not None and options.method in _SUPERVISED and not may_cut_target:
        raise _refusal("bins", f"the method {options.method} with this target", _BINS_ADVICE)


def check_seed(options: Options, shuffles_rows: bool) -> None:
    """Refuse `seed` unless rows are assigned to folds or to a holdout by chance."""
    if _is_given(options, "seed") and not shuffles_rows:
        raise InputError(
            "seed only changes how rows are dealt into folds or a holdout share, and none are "
            "dealt here; drop it"
        )


def check_columns(options: Options, setup: ColumnSetup) -> None:
    """Refuse what the source's columns leave no use for, before any of its rows are counted."""
    roles = setup.roles
    check_bins(options, may_cut_target(setup))
    split_on = roles.features if roles.per is None else [*roles.features, roles.per]
    date_parts = [column.part for column in split_on if column.part is not None]
    if options.date_parts and not date_parts:
        raise _refusal("date_parts", "these features", "none holds dates or timestamps, so drop it")
    has_zoned_part = any(part.of.kind is Kind.TIMESTAMPTZ for part in date_parts)
    if _is_given(options, "time_zone") and not has_zoned_part:
        raise InputError(
            f"time_zone says where the parts of zoned timestamps are taken, and no feature is such "
            f"a part, so {quoted(options.time_zone)} would change nothing; drop it, or give "
            "--date-parts and a column that has a zone"
        )


def may_cut_target(setup: ColumnSetup) -> bool:
    """Return whether the target has an order, and no cuts that the user gave."""
    target = setup.roles.target
    if target is None:
        return False
    return setup.treatment.is_ordered(target) and target not in setup.constraints.cuts


def options_of_other_methods(method: str) -> list[str]:
    """Return the options that are settings of some methods, but not of this one."""
    owners = {"bins": _UNSUPERVISED, "min_bucket": ["holte"]}
    return [name for name, methods in owners.items() if method not in methods]


def _is_given(options: Options, name: str) -> bool:
    value = getattr(options, name)
    if name in ("min_share", "monotonic"):  # 0 and an empty mapping ask for nothing
        return bool(value)
    return bool(value != getattr(_DEFAULTS, name))


def _refusal(option: str, misfit: str, advice: str) -> InputError:
    return InputError(f"{option} does not apply to {misfit}; {advice}")
