"""Columns by strength."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, overload

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    abridged,
    figure_column,
    position_column,
    remarks,
    table,
    text_column,
)
from oner_sql.display.formats import listed, plural, whole
from oner_sql.display.shown import Shown
from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.predictions import PREDICTORS, Predictor
from oner_sql.predictions.records import Ranked
from oner_sql.rules.target import Target
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import jsonable

_COLUMNS_SHOWN = 90
_LEAKS_EXPLAINED = 10
_LEAKS_NAMED = 20


@dataclass(frozen=True, repr=False)
class Ranking(Shown, Sequence[Ranked]):
    """Every column, best first: by AUC, or by R² for a numeric target."""

    entries: tuple[Ranked, ...]
    target: Target
    # What the columns were binned for.
    objective: str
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
    def _predictor_type(self) -> type[Predictor]:
        return PREDICTORS[self.objective]

    @property
    def skipped(self) -> dict[str, str]:
        return {each.feature: each.skipped for each in self if each.skipped}

    def failures(self, max_auc: float | None = None, allow: Iterable[str] = ()) -> list[str]:
        """Return the possible leaks, and the columns whose AUC (or R²) is past the limit."""
        check_max_auc(max_auc)
        allowed = self._folded_names(allow)
        measure = self._predictor_type.rank_columns[0].header
        found = []
        for entry in self:
            if entry.feature.casefold() in allowed:
                continue
            if entry.leak:
                found.append(f"{entry.feature} may leak the answer: {entry.leak}")
            elif max_auc is not None and entry.strength > max_auc:
                found.append(
                    f"the {measure} of {entry.feature} is {entry.strength:.4g}, above "
                    f"the limit of {max_auc:g}"
                )
        return found

    def _folded_names(self, allow: Iterable[str]) -> set[str]:
        """Return the allowed columns' names without their case. Each must have been ranked."""
        ranked = {entry.feature.casefold(): entry.feature for entry in self}
        names = [str(name) for name in as_tuple(allow)]
        for name in names:
            if name.casefold() not in ranked:
                raise InputError(
                    f"allow names {quoted(name)}, which was not ranked; "
                    f"{suggestion(name, ranked.values())}"
                )
        return {name.casefold() for name in names}

    def blocks(self) -> Sequence[Block]:
        subject = self._predictor_type.subject(self.target)
        lead = f"{plural(len(self), 'column')}, by how well each one's own bins sort {subject}."
        return [
            Paragraph(lead, "lead"),
            self._table(),
            *self._leak_warnings(),
            *remarks(self.skipped, self.left_out, self.notes),
        ]

    def _table(self) -> Table:
        columns = [
            position_column("#", len(self)),
            text_column("Column", (entry.feature for entry in self)),
            *(figure.column(self.entries) for figure in self._predictor_type.rank_columns),
            figure_column("Bins", ("-" if entry.skipped else whole(entry.rules) for entry in self)),
        ]
        flags = [_flag(entry) for entry in self]
        if any(flags):
            columns.append(text_column("", flags))
        return abridged(table("", columns), _COLUMNS_SHOWN, "columns")

    def _leak_warnings(self) -> Iterator[Paragraph]:
        leaks = [entry for entry in self if entry.leak]
        for entry in leaks[:_LEAKS_EXPLAINED]:
            yield Paragraph(f"Possible leak in {entry.feature}: {entry.leak}.", "warning")
        others = [entry.feature for entry in leaks[_LEAKS_EXPLAINED:]]
        if others:
            yield Paragraph(f"Possible leaks too: {listed(others, _LEAKS_NAMED)}.", "warning")

    def records(self) -> list[dict[str, Any]]:
        figures = [figure.attribute for figure in self._predictor_type.rank_columns]
        names = ("feature", "kind", *figures, "rules", "beyond_chance", "leak", "skipped")
        return [{name: getattr(each, name) for name in names} for each in self]

    def to_dict(self) -> Mapping[str, Any]:
        return {
            "target": self.target.column.name,
            "positive": jsonable(self.target.positive_class),
            "ranking": self.records(),
            "left_out": dict(self.left_out),
            "notes": self.notes,
        }


def _flag(entry: Ranked) -> str:
    if entry.leak:
        return "possible leak"
    if entry.skipped:
        return "set aside"
    if entry.rules > 1 and not entry.beyond_chance:
        return "may be chance"
    return ""


def check_max_auc(limit: object) -> None:
    if limit is not None and not (isinstance(limit, Real) and 0 <= float(limit) <= 1):
        raise InputError(f"max_auc must be from 0 to 1, such as 0.9, not {quoted(limit)}")
