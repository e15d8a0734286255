"""Columns by strength."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, overload

from oner_sql.display import columns
from oner_sql.display.blocks import Block
from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.results.shown import Shown
from oner_sql.rules.stats import Count, Figure
from oner_sql.rules.target import Target
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Kind, Value, jsonable


@dataclass(frozen=True)
class Ranked:
    """One column, and how its own rules did on the training rows. What does not apply is None."""

    feature: str
    kind: Kind
    # What a fit ranks by, as a share: the objective, less the charges for extra rules.
    score: Figure
    rules: Count
    cuts: list[Value]
    correct: Count | None = None
    accuracy: Figure | None = None
    balanced_accuracy: Figure | None = None
    # Of bins chosen for the rate of the positive class.
    information_value: Figure | None = None
    auc: Figure | None = None
    r2: Figure | None = None
    # Why the column may leak the answer.
    leak: str | None = None
    # Whether a sample showed that it cannot win, and gave these figures.
    estimated: bool = False
    # Why it was set aside. Its figures then say only what its presence tells.
    skipped: str | None = None
    # Whether its rules are better than noise would give, allowing for the search. `rank` sets it.
    beyond_chance: bool | None = None

    @property
    def strength(self) -> float:
        return (self.r2 if self.auc is None else self.auc) or 0.0


@dataclass(frozen=True, repr=False)
class Ranking(Shown, Sequence[Ranked]):
    """Every column, best first: by AUC, or by R² for a numeric target."""

    entries: tuple[Ranked, ...]
    target: Target
    left_out: Mapping[str, int]
    notes: tuple[str, ...] = field(default=(), compare=False)

    @overload
    def __getitem__(self, index: int) -> Ranked: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Ranked]: ...
    def __getitem__(self, index: int | slice) -> Ranked | Sequence[Ranked]:
        return self.entries[index]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def skipped(self) -> dict[str, str]:
        return {each.feature: each.skipped for each in self if each.skipped}

    def failures(self, max_auc: float | None = None, allow: Iterable[str] = ()) -> list[str]:
        """The possible leaks, and the columns whose AUC (or R²) is past the limit."""
        check_max_auc(max_auc)
        names = {each.feature.casefold(): each.feature for each in self}
        allowed = {str(name).casefold(): name for name in as_tuple(allow)}
        for name in (name for folded, name in allowed.items() if folded not in names):
            raise InputError(
                f"allow names {quoted(name)}, which was not ranked; "
                f"{suggestion(str(name), names.values())}"
            )
        measure, found = "AUC" if self.target.classes else "R²", []
        for each in (each for each in self if each.feature.casefold() not in allowed):
            if each.leak:
                found.append(f"{each.feature} may leak the answer: {each.leak}")
            elif max_auc is not None and each.strength > max_auc:
                found.append(
                    f"the {measure} of {each.feature} is {each.strength:.4g}, above "
                    f"the limit of {max_auc:g}"
                )
        return found

    def blocks(self) -> Sequence[Block]:
        return columns.ranking(self)

    def records(self) -> list[dict[str, Any]]:
        figures = ("auc", "information_value") if self.target.classes else ("r2",)
        names = ("feature", "kind", *figures, "rules", "beyond_chance", "leak", "skipped")
        return [{name: getattr(each, name) for name in names} for each in self]

    def to_dict(self) -> Mapping[str, Any]:
        target = self.target
        return {
            "target": target.column.name,
            "positive": jsonable(target.classes[target.positive]) if target.classes else None,
            "ranking": self.records(),
            "left_out": dict(self.left_out),
            "notes": self.notes,
        }


def check_max_auc(limit: object) -> None:
    if limit is not None and not (isinstance(limit, Real) and 0 <= float(limit) <= 1):
        raise InputError(f"max_auc must be from 0 to 1, such as 0.9, not {quoted(limit)}")
