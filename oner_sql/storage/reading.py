"""From JSON to a fit or to bins. A file is data: msgspec checks its types, and we its sense."""

import os
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from oner_sql.errors import InputError, quoted
from oner_sql.results.bins import Bins
from oner_sql.results.fit import CardFit, Fit, TreeFit
from oner_sql.rules.tests import TESTS
from oner_sql.schema import limits
from oner_sql.schema.access import checked_reading
from oner_sql.schema.checks import require
from oner_sql.storage import format_1, holdout, validation
from oner_sql.storage.values import converted_bins, converted_fit
from oner_sql.storage.writing import BINNING, FORMAT_VERSION, MODEL, SCORECARD

_Saved = TypeVar("_Saved", TreeFit, CardFit, Bins)


def read(path: str | os.PathLike[str]) -> Fit | Bins:
    name = quoted(os.fspath(path), 200)
    document = _decoded(Path(path).expanduser(), name)
    if not isinstance(document, dict) or document.get("format") not in (MODEL, SCORECARD, BINNING):
        raise InputError(f"{name} is not an oner_sql model; pass a file written by fit --output")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade oner-sql"
        )
    try:
        require(type(version) is int and version >= 1, "the format version is not known")
        if document["format"] == BINNING:
            return _bins(document)
        if document["format"] == SCORECARD:
            return _card_fit(document)
        return _tree_fit(format_1.migrated(document) if version == 1 else document)
    except (
        LookupError,
        TypeError,
        ValueError,
        ArithmeticError,
        AttributeError,
        RecursionError,
        msgspec.ValidationError,
    ) as error:
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"the model {name} is damaged ({cause}); fit and save it again") from None


def _decoded(file: Path, name: str) -> Any:
    try:
        if file.stat().st_size <= limits.MAX_MODEL_BYTES:
            return msgspec.json.decode(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"cannot read the model {name} ({error.strerror}); check the path"
        ) from None
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise InputError(
            f"{name} is damaged or is not a model, as it is not JSON; fit and save it again"
        ) from None
    raise InputError(
        f"{name} is above the {limits.MAX_MODEL_BYTES // 2**20} MB limit for "
        "a model; check the path"
    )


def _tree_fit(document: dict[str, Any]) -> TreeFit:
    fit = converted_fit(_typed({**document, "holdout": None}, TreeFit), validation.parsed)
    validation.check_fit(fit)
    saved_totals = {"total": document["total"], "correct": document.get("correct", 0)}
    is_as_saved = saved_totals == {"correct": 0, **fit.tree.predictor.saved_totals}
    evaluation = holdout.from_json(document.get("holdout"), fit.tree.predictor)
    require(is_as_saved, "the totals do not match the rules")
    return replace(fit, holdout=evaluation, reading=checked_reading(fit.reading))


def _card_fit(document: dict[str, Any]) -> CardFit:
    bare = {**document, "holdout": None, "card": {**document["card"], "training": None}}
    fit = converted_fit(_typed(bare, CardFit), validation.parsed)
    validation.check_card(fit.card)
    predictor = fit.card.bands.predictor
    training = holdout.from_json(document["card"]["training"], predictor)
    is_as_saved = training and training.total == document["total"] == predictor.training_rows
    require(is_as_saved, "the totals do not match the rules")
    return replace(
        fit,
        card=replace(fit.card, training=training),
        holdout=holdout.from_json(document.get("holdout"), predictor),
        reading=checked_reading(fit.reading),
    )


def _bins(document: dict[str, Any]) -> Bins:
    bins = converted_bins(_typed(document, Bins), validation.parsed)
    validation.check_bins(bins)
    return replace(bins, reading=checked_reading(bins.reading))


def _typed(document: dict[str, Any], wanted: type[_Saved]) -> _Saved:
    """Return a document as its type. msgspec needs help only with tests, whose kinds may grow."""
    any_test = reduce(or_, TESTS)

    def test_of(_: type, given: Any) -> Any:
        try:
            return msgspec.convert(given, any_test)
        except msgspec.ValidationError as error:
            # To a ValueError, msgspec adds the test's place in the whole file.
            raise ValueError(str(error).partition(" - at ")[0]) from None

    return msgspec.convert(document, wanted, dec_hook=test_of)
