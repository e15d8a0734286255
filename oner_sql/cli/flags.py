"""Flags that several commands share, each declared once.

A flag that a command does not name in its signature goes to the library as the keyword option
of the same name, if it was typed. So a new option needs one line here.
"""

import csv
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import click
from click import option

from oner_sql.binning import Binning
from oner_sql.errors import InputError, quoted
from oner_sql.model import Model
from oner_sql.predictions import PREDICTORS
from oner_sql.schema.columns import spell
from oner_sql.schema.options import DEFAULT_BINS, DEFAULT_MAX_FEATURES, DEFAULT_MIN_BUCKET, Options
from oner_sql.sources.files import matching
from oner_sql.splitting.methods import METHODS
from oner_sql.sql.files import format_of

Decorator: TypeAlias = Callable[[Any], Any]

_DEFAULT = Options()
_EVERY_COLUMN = "all"
_INHERITED_SECTION = "Options from Weka and R"
SOURCE_HELP = (
    "SOURCE is a CSV, TSV, Parquet, JSON-lines, ARFF or Excel file, a glob, or - for stdin. "
    "With --db it is a table, a view or a SELECT."
)
MODEL_HELP = "MODEL is a file written by fit --output."
SAVED_HELP = "MODEL is a file written by fit --output or by bin --output."


def group(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def names(*groups: Decorator) -> set[str]:
    """The options that these flags set."""
    command = click.command("names")(group(*groups)(lambda: None))
    return {str(parameter.name) for parameter in command.params}


def value(flag: str, metavar: str, help: str, type: type = str) -> Decorator:
    """Several spellings are separated by spaces."""
    return option(*flag.split(), metavar=metavar, help=help, type=type)


def switch(flag: str, help: str) -> Decorator:
    return option(flag, is_flag=True, help=help)


def switch_off(flag: str, help: str) -> Decorator:
    """--no-header stands for header=False."""
    name = flag.removeprefix("--no-").replace("-", "_")
    return option(flag, name, is_flag=True, help=help, callback=lambda _, __, typed: not typed)


def repeated(flag: str, metavar: str, help: str, parse: Callable[[Any], Any] = list) -> Decorator:
    """`parse` turns all that was typed for the flag into the option's value."""
    return option(
        flag, metavar=metavar, help=help, multiple=True, callback=lambda _, __, texts: parse(texts)
    )


def items(texts: Sequence[str]) -> list[str]:
    """A flag may be repeated or hold a list. Double quotes protect a comma."""
    try:
        return [item for row in csv.reader(texts, skipinitialspace=True) for item in row]
    except csv.Error:
        raise InputError("a list holds a line break; put that item in double quotes") from None


def pair(text: str, example: str) -> tuple[str, str]:
    name, equals, given = text.rpartition("=")
    if not equals or not given:
        raise InputError(f"{quoted(text)} lacks a name or a value; write it as {example}")
    return name, given


def per_column(texts: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, listed in (pair(text, "COLUMN=VALUE,VALUE") for text in texts):
        values.setdefault(name, []).extend(items([listed]))
    return values


def _cuts(texts: Sequence[str]) -> dict[str, Any]:
    """A | joins the levels of one set."""
    return {
        name: [each.split("|") for each in values]
        if any("|" in each for each in values)
        else values
        for name, values in per_column(texts).items()
    }


def _directions(texts: Sequence[str]) -> bool | dict[str, str]:
    if list(texts) == [_EVERY_COLUMN]:
        return True
    return dict(
        pair(each, "COLUMN=up or COLUMN=down, or put a bare --monotonic last")
        for each in items(texts)
    )


def _level_orders(texts: Sequence[str]) -> dict[str, list[str] | None]:
    """A level may hold an =, as in <=30, so the column's name ends at the first."""
    orders: dict[str, list[str] | None] = {}
    for text in texts:
        name, equals, listed = text.partition("=")
        orders |= {name: items([listed])} if equals else dict.fromkeys(items([text]))
    return orders


def _numbers(texts: Sequence[str]) -> list[float]:
    try:
        return [float(each) for each in items(texts)]
    except ValueError:
        raise InputError("--scale takes three numbers, such as 600,50,20") from None


def renaming(texts: Sequence[str]) -> str | dict[str, str]:
    if len(texts) == 1 and "=" not in texts[0]:
        return texts[0]
    return dict(pair(each, "FEATURE=NAME") for each in texts)


def _class_weight(texts: Sequence[str]) -> str | dict[str, float]:
    if list(texts) == ["balanced"]:
        return "balanced"
    example = "CLASS=WEIGHT, or as balanced"
    pairs = [pair(each, example) for each in items(texts)]
    try:
        return {name: float(weight) for name, weight in pairs}
    except ValueError:
        raise InputError(f"a class weight is not a number; write it as {example}") from None


def _with_default(flag: str, metavar: str, help: str) -> Decorator:
    """A learning option, whose type and default are the library's."""
    default = getattr(_DEFAULT, flag.removeprefix("--").replace("-", "_"))
    return value(flag, metavar, f"{help} [default: {default}]", type(default))


source = click.argument("source")
model = click.argument("model_file", metavar="MODEL")
target = value("--target -t", "COLUMN", "What to predict. [default: the last column]")
json = switch("--json", "Print JSON, for programs.")
gains_plot = value("--plot", "FILE", "Draw the gains chart to a PNG, SVG or PDF file.")
from_table = value("--from table", "TABLE", "The table, view or SELECT that the SQL reads.")
view = value("--view", "NAME", "Make it a view of this name.")
replace = switch("--replace", "Overwrite what has that name, if no column would be lost.")
where = value("--where", "SQL", "Use only the rows that pass, in the engine's own dialect.")
dialect = value(
    "--dialect", "NAME", "The SQL dialect, where no connection shows it. [default: duckdb]"
)
from_weka_and_r = group(
    _with_default("--method", "NAME", f"One of {', '.join(METHODS)}."),
    value(
        "--bins",
        "N",
        f"Bins for length, content, clusters and a numeric target. [default: {DEFAULT_BINS}]",
        int,
    ),
    value("--min-bucket", "N", f"The least bucket for holte. [default: {DEFAULT_MIN_BUCKET}]", int),
    _with_default("--missing", "separate|omit", "Give missing values a rule, or drop their rows."),
    _with_default("--unseen", "majority|null", "The answer for new values."),
    _with_default("--ties", "first|chisq", "How to choose between equal columns."),
)
learning = group(
    repeated("--features", "COLUMNS", "Learn from these columns only.", items),
    repeated("--exclude", "COLUMNS", "Leave these columns out.", items),
    where,
    repeated("--categorical", "COLUMNS", "Treat these as levels, whatever they look like.", items),
    value("--objective", "|".join(PREDICTORS), "What a rule predicts: a class, a rate or a mean."),
    value(
        "--positive",
        "CLASS",
        "The class that rates are about. [default: true, 1, yes or the rarest]",
    ),
    value("--max-rules", "N", "The most rules. [default: 8 for rates and means]", int),
    value("--min-share", "SHARE", "The least share of the rows in a rule.", float),
    option(
        "--monotonic",
        metavar="[COLUMN=up|down]",
        help="Rates or means only rise or only fall: along every column, or as given.",
        multiple=True,
        is_flag=False,
        flag_value=_EVERY_COLUMN,
        callback=lambda _, __, texts: _directions(texts),
    ),
    repeated(
        "--ordered",
        "COLUMN[=A,B]",
        "Levels with an order, so that only neighbours share a rule: natural, or as listed.",
        _level_orders,
    ),
    switch("--date-parts", "Learn from each date's hour, weekday, day and month."),
    _with_default("--time-zone", "ZONE", "Where the parts of zoned times are read."),
    repeated(
        "--cuts",
        "COLUMN=A,B",
        "Your own cut points for a column or the target; for levels, sets as A|B,C.",
        _cuts,
    ),
    repeated(
        "--special",
        "COLUMN=A,B",
        "Codes such as -999 that get their own rule. * is every number.",
        per_column,
    ),
    _with_default("--max-levels", "N", "Set aside columns with more levels."),
    value("--weight", "COLUMN", "How much each row matters."),
    value("--count", "COLUMN", "How many rows each row stands for, as after a GROUP BY."),
    value("--key", "COLUMN", "Each row's entity. Its rows are one piece of evidence, in one fold."),
    repeated("--class-weight", "balanced|CLASS=W", "Weigh the classes.", _class_weight),
    switch("--exact", "Learn from every distinct value, not from cells."),
    _with_default("--seed", "N", "Changes how rows are dealt into folds."),
    from_weka_and_r,
)
growing = group(
    _with_default("--depth", "N", "How many splits may lie on the way to a rule."),
    value("--per", "COLUMN", "Give each of its levels rules of its own."),
    switch("--scorecard", "Add up points from several columns, for a rate or a mean."),
    value(
        "--max-features", "N", f"A scorecard's most columns. [default: {DEFAULT_MAX_FEATURES}]", int
    ),
    repeated(
        "--scale",
        "POINTS,ODDS,DOUBLE",
        "As in 600,50,20: at 600 points the odds against are 50 to 1, and 20 more double them.",
        _numbers,
    ),
    switch_off("--no-screen", "Count every column in full, however large the table."),
)
values = value("--values", "label|woe|rate|mean", "What a binned column holds. [default: label]")
access = group(
    value("--db", "DB", "A DuckDB or SQLite file, or an SQLAlchemy URL. [env: ONER_SQL_DB]"),
    dialect,
    value("--delimiter", "CHAR", "A CSV file's separator, or tab."),
    value("--decimal", ".|,", "A file's decimal mark."),
    value("--encoding", "NAME", "A file's encoding, such as cp1252. [default: utf-8]"),
    value("--skip", "N", "Lines above a file's header.", int),
    switch_off("--no-header", "The file has no header; its columns are column1 and so on."),
    value("--sheet", "NAME", "The sheet of a workbook."),
    repeated("--null", "TEXT", "Text that means missing in a file. May be repeated."),
    value("--date-format", "FORMAT", "How a file spells dates, such as %d/%m/%Y."),
    value("--memory-limit", "SIZE", "For the embedded DuckDB, such as 2GB."),
    value("--threads", "N", "For the embedded DuckDB.", int),
    switch("--show-sql", "Print each statement to stderr as it runs."),
)
outputs = group(
    repeated("--keep", "COLUMNS", "Pass only these columns through. [default: all]", items),
    value("--name", "COLUMN", "The prediction's column. [default: prediction]"),
    switch("--probabilities", "Add every class's probability."),
    repeated("--probability", "CLASS[=COLUMN]", "Add one class's probability. May be repeated."),
    value("--rule-number", "COLUMN", "Add the rule's number under this name."),
    value("--points", "COLUMN", "Add a scorecard's score under this name."),
    value("--reason", "COLUMN", "Add the rule's condition, or a scorecard's three chief reasons."),
    value(
        "--top", "SHARE", "Keep this share of the rows, those with the highest rate or mean.", float
    ),
    value("--limit", "N", "Keep this many rows, as --top keeps a share.", int),
    value("--value", "COLUMN", "With --top or --limit: order by the prediction times this."),
    value("--key", "COLUMN", "With --top or --limit: the column that breaks ties."),
)
segments = group(
    value("--by", "COLUMN", "Split the audit by this column."),
    value("--period", "day|week|month", "Split by this part of the --by date."),
)
gates = group(
    value("--max-psi", "X", "Fail above this population stability index.", float),
    value(
        "--max-drop",
        "SHARE",
        "Fail if accuracy, AUC or R² fell by more; 0.05 is five points.",
        float,
    ),
    value("--max-unseen", "SHARE", "Fail if a larger share of rows has new values.", float),
    value("--max-shift", "X", "Fail if a rule's class share, rate or mean moved by more.", float),
)


class LearningCommand(click.Command):
    """A command whose help lists the flags from Weka and R apart, as few users need them."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        inherited = names(from_weka_and_r)
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], _INHERITED_SECTION: []}
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is not None:
                title = _INHERITED_SECTION if parameter.name in inherited else "Options"
                sections[title].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were typed. The library holds the defaults of the others."""
    origin = click.get_current_context().get_parameter_source
    return {k: v for k, v in flags.items() if origin(k) is click.core.ParameterSource.COMMANDLINE}


def database(db: str | None, source: str | None) -> str | None:
    """The environment's database serves only sources that are not files."""
    if db is not None or source is None:
        return db
    is_file = source == "-" or format_of(source) or ("/" in source and matching(source))
    return None if is_file else os.environ.get("ONER_SQL_DB") or None


def with_probabilities(options: Mapping[str, Any], model: Model | Binning) -> dict[str, Any]:
    """--probability as the library takes it. An = in a class does not start a column's name."""
    options = dict(options)
    if isinstance(model, Model) and (chosen := options.pop("probability", None)):
        if options.get("probabilities"):
            raise InputError("--probabilities adds every class; give it or --probability, not both")
        classes = [spell(label) for label in model.classes]
        options["probabilities"] = dict(
            (text, None) if text in classes or "=" not in text else pair(text, "CLASS=COLUMN")
            for text in chosen
        )
    return options


def refuse(job: str, **typed: object) -> None:
    """Refuse any of these flags that was typed."""
    refuse_others([name for name, value in typed.items() if value], job, allowed=())


def refuse_others(options: Iterable[str], job: str, allowed: Collection[str]) -> None:
    for name in options:
        if name not in allowed:
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to {job}; drop it, or see --help"
            )
