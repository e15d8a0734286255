"""What a scoring query is asked for: its columns, their names, and any call list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.predictions import Predictor
from oner_sql.rules.points import Scores
from oner_sql.schema.checks import as_tuple, check_whole
from oner_sql.schema.columns import Column, Kind, Value, spell

# How many reasons a scorecard gives for each row.
REASONS = 3
# PostgreSQL cuts names at 63 bytes, without a word.
_NAME_BYTES = 56
# Every engine takes a LIMIT that is a 32-bit integer.
_LARGEST_LIMIT = 2**31 - 1


@dataclass(frozen=True)
class Outputs:
    """The columns of a scoring query, and which rows it keeps."""

    # The source's columns to pass through; None for all.
    keep: Sequence[Column] | None = None
    name: str = "prediction"
    # True for every class, a list of classes, or a mapping of class to column name.
    probabilities: bool | Sequence[Value] | Mapping[Value, str] = False
    rule_number: str | None = None
    points: str | None = None
    reason: str | None = None
    # A call list keeps this share of the rows, or so many: those with the highest rate or mean,
    # times any value. Ties go by the key.
    top: float | None = None
    limit: int | None = None
    value: Column | None = None
    key: Column | None = None

    NAMES: ClassVar = (
        *("keep", "name", "probabilities", "rule_number", "points", "reason"),
        *("top", "limit", "value", "key"),
    )

    @classmethod
    def named(cls, given: Mapping[str, Any]) -> Self:
        """Return the outputs of a user's options, which name columns of a table not yet seen."""
        for name in given:
            if name not in cls.NAMES:
                raise InputError(
                    f"there is no option {quoted(name)}; {suggestion(name, cls.NAMES)}"
                )
        options = dict(given)
        if given.get("keep") is not None:
            names = dict.fromkeys(map(str, as_tuple(given["keep"])))
            options["keep"] = [Column(name, Kind.OTHER) for name in names]
        for name, kind in (("key", Kind.OTHER), ("value", Kind.FLOAT)):
            if given.get(name) is not None:
                options[name] = Column(str(given[name]), kind)
        for name in ("rule_number", "points", "reason"):
            if isinstance(given.get(name), bool):
                options[name] = name if given[name] else None
        if given.get("limit") is not None:
            options["limit"] = check_whole("limit", given["limit"], 1, _LARGEST_LIMIT)
        return cls(**options)

    def __post_init__(self) -> None:
        share = self.top
        if share is not None and (
            isinstance(share, bool) or not isinstance(share, Real) or not 0 < share <= 1
        ):
            raise InputError(
                f"top must be a share above 0 and up to 1, such as 0.1, not {quoted(share)}; "
                "for a number of rows, give --limit"
            )
        if share is not None and self.limit is not None:
            raise InputError("top and limit both say how long the list is; give one of them")
        if self.is_list and self.key is None:
            raise InputError(
                f"{'limit' if share is None else 'top'} needs a key, as many rows may tie; name a "
                "column that differs in every row with --key"
            )
        if not self.is_list and self.value is not None:
            raise InputError("value orders a call list; give its length with --top or --limit too")
        if not self.is_list and self.key is not None:
            raise InputError("key only breaks the ties of top or limit; give --top or --limit too")

    @property
    def is_list(self) -> bool:
        """Whether only the rows of a call list are kept."""
        return self.top is not None or self.limit is not None

    def added_names(self, predictor: Predictor) -> list[str]:
        """Return the names of the columns that scoring adds. Refuse any that the model lacks."""
        is_card = isinstance(predictor.partition, Scores)
        if is_card and self.rule_number is not None:
            raise InputError(
                "rule_number does not apply to a scorecard, where a row has a line in each "
                "column; give --points or --reason"
            )
        if not is_card and self.points is not None:
            raise InputError("points does not apply to rules; drop it, or fit with --scorecard")
        about_row = [name for name in (self.rule_number, self.points) if name is not None]
        return [
            self.name,
            *about_row,
            *self.reason_names(predictor),
            *self.classes(predictor).values(),
        ]

    def reason_names(self, predictor: Predictor) -> list[str]:
        if self.reason is None:
            return []
        if not isinstance(predictor.partition, Scores) or not self.reason:
            return [self.reason]
        return [f"{self.reason}_{place}" for place in range(1, REASONS + 1)]

    def classes(self, predictor: Predictor) -> dict[int, str]:
        """Return the name of each column of probabilities, by the position of its class."""
        target = predictor.target
        asked: Any = self.probabilities
        if asked is False:
            return {}
        predictor.class_shares()  # which refuses a mean
        if not isinstance(asked, Mapping):
            asked = dict.fromkeys(target.classes if asked is True else as_tuple(asked))
        names: dict[int, str] = {}
        for label, name in asked.items():
            position = target.position(label, "probabilities")
            if name is None:
                stem = re.sub(r"\W+", "_", f"probability_{spell(target.classes[position])}")
                name = stem.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip("_")
                if name.casefold() in {taken.casefold() for taken in names.values()}:
                    name = f"{name}_{position + 1}"
            names[position] = name
        return names


def refuse_repeats(kept: Sequence[str], added: Sequence[str]) -> None:
    taken = {name.casefold() for name in kept}
    for name in added:
        if not name or not isinstance(name, str):
            raise InputError("an output column needs a name; give one, or leave the option out")
        if name.casefold() in taken:
            raise InputError(
                f"the output would have two columns named {quoted(name)}; "
                "choose another with --name or the flag that adds it, or list the columns to pass "
                "through with --keep"
            )
        taken.add(name.casefold())
