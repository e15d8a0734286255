"""The pieces that every output is made of, whatever it is shown on."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from oner_sql.rules.target import Target
from oner_sql.rules.tree import Tree
from oner_sql.schema.columns import Kind, Value, spell


@dataclass(frozen=True)
class Paragraph:
    text: str
    # "lead" for the finding, "warning" for what must not be missed, or "plain".
    tone: str = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    # One letter per column: "l" for text, "r" for figures.
    align: str


Block: TypeAlias = Paragraph | Table


def table(title: str, columns: Sequence[tuple[str, str, Sequence[str]] | None]) -> Table:
    """From columns as (header, alignment, cells). None stands for one that does not apply."""
    headers, align, cells = zip(*filter(None, columns), strict=True)
    return Table(title, headers, list(zip(*cells, strict=True)), "".join(align))


def abridged(shown: Table, most: int, what: str) -> Table:
    """Keep the first and last rows of a long table, and say how many lie between."""
    if len(shown.rows) <= most:
        return shown
    first, last = most * 2 // 3, most // 3
    gap = [""] * len(shown.align)
    gap[max(shown.align.find("l"), 0)] = f"... {len(shown.rows) - first - last:,} more {what}"
    return Table(
        shown.title, shown.headers, [*shown.rows[:first], gap, *shown.rows[-last:]], shown.align
    )


def percent(share: float | None) -> str:
    """One decimal, or more where that would pass for none or all."""
    if share is None:
        return "-"
    for digits in (1, 2, 3):
        if share in (0, 1) or 0 < round(abs(share) * 100, digits) < 100:
            break
    return f"{share:.{digits}%}"


def figure(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def amount(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 1000 or float(weight).is_integer() else f"{weight:.4g}"


def rough(value: Value) -> Value:
    """A place on an axis, which needs fewer digits than a cut."""
    if not isinstance(value, float):
        return value
    return float(f"{value:.4g}") if abs(value) < 1e3 else round(value, 0)


def shortened(text: str, width: int) -> str:
    """Cut in the middle, as long names tend to differ at their ends."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def label(value: Value) -> str:
    if value is None:
        return "NULL"
    is_unclear = isinstance(value, str) and (value != value.strip() or value in ("", "NULL"))
    return f"'{value}'" if is_unclear else spell(value)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def event(target: Target, position: int) -> str:
    """One class of the target, as what a rate is of."""
    name, spelled = target.column.name, label(target.classes[position])
    if target.cuts is not None:
        return f"{name} {spelled}" if spelled[0] in "<>" else f"{name} in {spelled}"
    return f"{spelled} in {name}" if target.kind is Kind.TEXT else f"{name} = {spelled}"


def subject(tree: Tree) -> str:
    """What the rules predict."""
    if tree.predicts == "rate":
        return f"the rate of {event(tree.target, tree.target.positive)}"
    return tree.target.column.name


def listed(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def joined(names: Sequence[str], most: int = 6) -> str:
    if len(names) > most:
        return listed(names, most)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def level(value: float | None) -> str:
    """A mean, or a figure in its unit."""
    if value is None:
        return "-"
    return (
        f"{value:,.{2 if abs(value) < 1e4 else 0}f}" if 10 <= abs(value) < 1e15 else f"{value:.4g}"
    )


def level_among(means: Iterable[float]) -> Callable[[float | None], str]:
    """Spells means alike, with the decimals that it takes to tell these apart."""
    spread = max(found := list(means), default=0) - min(found, default=0)
    if not 1e-7 < spread < 1e15 or max(map(abs, found)) >= 1e15:
        return level
    decimals = max(3 - math.floor(math.log10(spread)), 0)
    return lambda value: "-" if value is None else f"{value:z,.{decimals}f}"


def measured(measure: str, value: float | None) -> str:
    """Accuracies are percentages; AUC and R² are not."""
    return percent(value) if "accuracy" in measure.lower() else figure(value)


def p_value(value: float) -> str:
    return f"= {value:.4g}" if value > 1e-300 else "< 1e-300"


def remarks(
    skipped: Mapping[str, str], left_out: Mapping[str, int], notes: Sequence[str]
) -> Iterator[Block]:
    """What was not used, and why."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        yield Paragraph(f"Set aside {listed(names, 10)}: {reason}.")
    for reason, rows in left_out.items():
        yield Paragraph(f"Left out {plural(rows, 'row')} with {reason}.")
    yield from map(Paragraph, notes)
