"""A tree as a SELECT that scores rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

from sqlglot import exp

from oner_sql.errors import InputError, printable, quoted, suggestion
from oner_sql.metrics import drift
from oner_sql.rules.target import Target
from oner_sql.rules.tree import Tree
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, Kind, Value, spell
from oner_sql.sql.case import CaseBuilder, laid_out, predictions, rule_numbers
from oner_sql.sql.relations import Scan
from oner_sql.sql.top import Answers, Top
from oner_sql.sql.writer import Node, Writer, verbatim

_SHARE_DIGITS = 10
# PostgreSQL cuts names at 63 bytes, without a word.
_NAME_BYTES = 56
_FEATURES_NAMED = 8


@dataclass(frozen=True)
class Outputs:
    """The columns of a scoring query, and which rows it keeps."""

    # The source's columns to pass through; None for all.
    keep: Sequence[Column] | None = None
    name: str = "prediction"
    # True for every class, a list of classes, or a mapping of class to column name.
    probabilities: bool | Sequence[Value] | Mapping[Value, str] = False
    rule_number: str | None = None
    reason: str | None = None
    # The share of the rows to keep, those with the highest rate or mean; ties go by the key.
    top: float | None = None
    key: Column | None = None

    NAMES: ClassVar = ("keep", "name", "probabilities", "rule_number", "reason", "top", "key")

    @classmethod
    def named(cls, given: Mapping[str, Any]) -> Self:
        """From a user's options, which name columns of a table that we have not seen."""
        for name in given.keys() - cls.NAMES:
            raise InputError(f"there is no option {quoted(name)}; {suggestion(name, cls.NAMES)}")
        keep, key = given.get("keep"), given.get("key")
        columns: dict[str, Any] = {
            "keep": None
            if keep is None
            else [Column(name, Kind.OTHER) for name in dict.fromkeys(map(str, as_tuple(keep)))],
            "key": None if key is None else Column(str(key), Kind.OTHER),
        }
        for name in ("rule_number", "reason"):
            if isinstance(given.get(name), bool):
                columns[name] = name if given[name] else None
        return cls(**{**given, **columns})

    def __post_init__(self) -> None:
        share = self.top
        if share is not None and (
            isinstance(share, bool) or not isinstance(share, Real) or not 0 < share <= 1
        ):
            raise InputError(
                f"top must be a share above 0 and up to 1, such as 0.1, not {quoted(share)}"
            )
        if share is not None and self.key is None:
            raise InputError(
                "top needs a key, as a rule's rows all tie; name a column that differs in every "
                "row with --key"
            )
        if share is None and self.key is not None:
            raise InputError("key only breaks the ties of top; give a share with --top too")


def heading(tree: Tree, purpose: str) -> list[Node]:
    """The lines of the comment that says what a statement is and how well its rules did."""
    names = [quoted(feature.name) for feature in tree.features]
    features = ", ".join(names[:_FEATURES_NAMED]) + " and more" * (len(names) > _FEATURES_NAMED)
    target, measure = quoted(tree.target.column.name), drift.training_measure(tree)
    result = f"{measure.name} {measure.reached:.3f} on {tree.rows:,} rows."
    if tree.predicts == "class":
        correct = sum(rule.correct for rule in tree.rules)
        result = (
            f"{measure.name} {measure.reached:.1%} ({correct:,} of {tree.rows:,} rows); "
            f"baseline {measure.baseline:.1%}."
        )
    elif tree.predicts == "rate":
        target = (
            f"the rate of {quoted(spell(tree.target.classes[tree.target.positive]))} in {target}"
        )
    else:
        target = f"the mean of {target}"
    lines = (
        f"{purpose}: {target} from {features or 'no column'}, by oner_sql.",
        f"Training {result}",
    )
    return [verbatim(printable(line).replace("${", "$ {")) for line in lines]


def prediction(cases: CaseBuilder, tree: Tree, depth: int) -> Node:
    node = laid_out(cases.writer, cases.by_rule(tree, predictions(cases.writer, tree)), depth)
    return cases.writer.as_double(node, tree.kind is Kind.FLOAT)


def scoring_query(
    cases: CaseBuilder,
    tree: Tree,
    scan: Scan,
    outputs: Outputs,
    is_sorted: bool = False,
    is_star_last: bool = False,
) -> Node:
    """`is_sorted` puts the best of the top rows first, which a view cannot promise."""
    writer = cases.writer
    answers = _answers(writer, tree, outputs)
    if outputs.top is not None and outputs.key is not None:
        top = Top(cases, tree, scan, outputs.top, outputs.key, outputs.keep, answers)
        return top.query(is_sorted, is_star_last)
    named = []
    for each in answers:
        is_number = each.name == outputs.rule_number
        chosen = cases.rule_number(tree) if is_number else cases.by_rule(tree, each.by_rule)
        value = writer.as_double(laid_out(writer, chosen), each.is_double)
        named.append((writer.name(each.name), value))
    return select(writer, scan, outputs.keep, named, is_star_last)


def _answers(writer: Writer, tree: Tree, outputs: Outputs) -> list[Answers]:
    """The columns of `added_names`."""
    found = [Answers(outputs.name, predictions(writer, tree), tree.kind is Kind.FLOAT)]
    if outputs.rule_number is not None:
        found.append(Answers(outputs.rule_number, rule_numbers(tree)))
    if outputs.reason is not None:
        conditions = [writer.string(rule.condition) for rule in tree.all_rules]
        found.append(Answers(outputs.reason, conditions))
    for position, name in _probability_names(tree.target, outputs).items():
        shares = tree.probabilities[:, position].tolist()
        found.append(Answers(name, [share_literal(writer, each) for each in shares], True))
    return found


def added_names(target: Target, outputs: Outputs) -> list[str]:
    about_rule = [name for name in (outputs.rule_number, outputs.reason) if name is not None]
    return [outputs.name, *about_rule, *_probability_names(target, outputs).values()]


def select(
    writer: Writer,
    scan: Scan,
    keep: Sequence[Column] | None,
    named: Sequence[tuple[Node, Node]],
    is_star_last: bool = False,
) -> Node:
    passed = scan.passed(writer, keep)
    return writer.fragment(
        "sql/select", scan=scan, passed=passed, named=named, is_star_last=is_star_last
    )


def share_literal(writer: Writer, share: float | None, digits: int = _SHARE_DIGITS) -> Node:
    return exp.Null() if share is None or share != share else writer.double(round(share, digits))


def _probability_names(target: Target, outputs: Outputs) -> dict[int, str]:
    asked: Any = outputs.probabilities
    if asked is not False and not target.classes:
        raise InputError("the model predicts a mean, which has no probabilities; drop that option")
    if isinstance(asked, bool):
        asked = target.classes if asked else ()
    given = asked if isinstance(asked, Mapping) else dict.fromkeys(as_tuple(asked))
    names: dict[int, str] = {}
    for label, name in given.items():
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
                "choose another with --name, or list the columns to pass through with --keep"
            )
        taken.add(name.casefold())


def commented(writer: Writer, comment: Sequence[Node], statement: Node) -> str:
    return writer.within_limits(
        writer.render("sql/commented", comment=comment, statement=statement)
    )
