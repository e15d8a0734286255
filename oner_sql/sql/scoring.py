"""A predictor as a SELECT that scores rows."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

from sqlglot import exp

from oner_sql.errors import InputError, printable, quoted, suggestion
from oner_sql.predictions import Predictor
from oner_sql.rules.partition import Partition
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, Kind, Value, spell
from oner_sql.schema.ordinals import Array
from oner_sql.sql.case import CaseBuilder, laid_out, prediction_literals, segment_numbers
from oner_sql.sql.relations import Scan
from oner_sql.sql.top import Answers, Top
from oner_sql.sql.writer import Expression, Writer, number, verbatim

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
        if given.get("key") is not None:
            options["key"] = Column(str(given["key"]), Kind.OTHER)
        for name in ("rule_number", "reason"):
            if isinstance(given.get(name), bool):
                options[name] = name if given[name] else None
        return cls(**options)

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


def heading(predictor: Predictor, purpose: str) -> list[Expression]:
    """Return the lines of the comment that says what a statement is and how well its rules did."""
    names = [quoted(feature.name) for feature in predictor.partition.features]
    features = ", ".join(names[:_FEATURES_NAMED]) or "no column"
    if len(names) > _FEATURES_NAMED:
        features += " and more"
    lines = (
        f"{purpose}: {predictor.sql_subject()} from {features}, by oner_sql.",
        f"Training {predictor.sql_result()}",
    )
    return [verbatim(printable(line).replace("${", "$ {")) for line in lines]


def prediction(cases: CaseBuilder, predictor: Predictor) -> Expression:
    """Return the bare CASE of a row's prediction."""
    writer = cases.writer
    chosen = cases.by_segment(predictor.partition, prediction_literals(writer, predictor))
    return writer.as_double(laid_out(writer, chosen, depth=0), _predicts_doubles(predictor))


def _predicts_doubles(predictor: Predictor) -> bool:
    return predictor.value_kind(predictor.target) is Kind.FLOAT


def scoring_query(
    cases: CaseBuilder,
    predictor: Predictor,
    scan: Scan,
    outputs: Outputs,
    is_sorted: bool = False,
    is_star_last: bool = False,
) -> Expression:
    """Return the query. `is_sorted` puts the best of the top rows first, which a view cannot."""
    writer, partition = cases.writer, predictor.partition
    answers = _answers(writer, predictor, outputs)
    if outputs.top is not None and outputs.key is not None:
        top = Top(cases, predictor, scan, outputs.top, outputs.key, outputs.keep, answers)
        return top.query(is_sorted, is_star_last)
    named = []
    for each in answers:
        if each.name == outputs.rule_number:
            chosen = cases.segment_number(partition)
        else:
            chosen = cases.by_segment(partition, each.by_segment)
        value = writer.as_double(laid_out(writer, chosen), each.is_double)
        named.append((writer.name(each.name), value))
    return select(writer, scan, outputs.keep, named, is_star_last)


def _answers(writer: Writer, predictor: Predictor, outputs: Outputs) -> list[Answers]:
    """Return the columns that `added_names` names."""
    predictions = prediction_literals(writer, predictor)
    found = [Answers(outputs.name, predictions, _predicts_doubles(predictor))]
    if outputs.rule_number is not None:
        found.append(Answers(outputs.rule_number, segment_numbers(predictor.partition)))
    if outputs.reason is not None:
        conditions = [writer.string(each.condition) for each in predictor.partition.segments]
        found.append(Answers(outputs.reason, conditions))
    for name, shares in _probabilities(predictor, outputs):
        literals = [_share_literal(writer, share) for share in shares.tolist()]
        found.append(Answers(name, literals, is_double=True))
    return found


def added_names(predictor: Predictor, outputs: Outputs) -> list[str]:
    """Return the names of the columns that scoring adds."""
    about_rule = [name for name in (outputs.rule_number, outputs.reason) if name is not None]
    return [outputs.name, *about_rule, *(name for name, _ in _probabilities(predictor, outputs))]


def label_by_segment(
    cases: CaseBuilder, partition: Partition, labels: Sequence[str | None]
) -> Expression:
    """Return a CASE that gives each rule's label, and NULL for a fallback."""
    padded = [*labels, *[None] * (len(partition) - len(labels))]
    literals = [cases.writer.literal(label, Kind.TEXT) for label in padded]
    return laid_out(cases.writer, cases.by_segment(partition, literals))


def number_by_segment(
    cases: CaseBuilder, partition: Partition, values: Sequence[float]
) -> Expression:
    """Return a CASE that gives each segment's number, as a double."""
    return cases.writer.as_double(laid_out(cases.writer, cases.doubles(partition, values)))


def codes_statement(
    cases: CaseBuilder, partition: Partition, scan: Scan, codes: Sequence[int]
) -> str:
    """Return a SELECT of one column: the code that is given for each row's segment."""
    writer = cases.writer
    code = cases.by_segment(partition, [number(each) for each in codes])
    query = select(writer, scan, [], [(writer.name("oner_answer"), code)])
    return writer.within_limits(writer.sql(query))


def select(
    writer: Writer,
    scan: Scan,
    keep: Sequence[Column] | None,
    named: Sequence[tuple[Expression, Expression]],
    is_star_last: bool = False,
) -> Expression:
    passed = scan.passed(writer, keep)
    return writer.fragment(
        "sql/select", scan=scan, passed=passed, named=named, is_star_last=is_star_last
    )


def _share_literal(writer: Writer, share: float) -> Expression:
    return exp.Null() if math.isnan(share) else writer.double(round(share, _SHARE_DIGITS))


def _probabilities(predictor: Predictor, outputs: Outputs) -> list[tuple[str, Array]]:
    """Return the name of each column of probabilities that was asked for, and its values."""
    target = predictor.target
    asked: Any = outputs.probabilities
    if asked is False:
        return []
    shares = predictor.class_shares()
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
    return [(name, shares[:, position]) for position, name in names.items()]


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


def commented(writer: Writer, comment: Sequence[Expression], statement: Expression) -> str:
    return writer.within_limits(
        writer.render("sql/commented", comment=comment, statement=statement)
    )
