"""The commands that learn from a source."""

from os.path import realpath
from pathlib import Path
from typing import Any

import click

from oner_sql import api
from oner_sql.cli import console, flags
from oner_sql.cli.use import exit_on, show_evaluation
from oner_sql.engines.connect import is_local
from oner_sql.errors import InputError
from oner_sql.outputs.output import BINNING, MODEL, OutputKind, check_output, input_files
from oner_sql.outputs.to_image import check_image
from oner_sql.results.ranking import check_max_auc


@click.command(cls=flags.LearningCommand, epilog=flags.SOURCE_HELP)
@flags.source
@flags.target
@flags.value("--output -o", "FILE", "Save the model as JSON.")
@flags.switch("--summary", "Print the whole ranking, the contingency table and its test.")
@flags.value("--plot", "FILE", "Draw the rules, or their tree, to a PNG, SVG or PDF file.")
@flags.value("--holdout", "SHARE", "Keep this share of the rows for evaluation.", float)
@flags.value("--holdout-where", "SQL", "Keep the rows that pass for evaluation.")
@flags.switch("--dry-run", "Print the statements known in advance, and scan nothing.")
@flags.json
@flags.growing
@flags.learning
@flags.access
def fit(
    source: str,
    output: str | None,
    summary: bool,
    plot: str | None,
    dry_run: bool,
    json: bool,
    **rest: Any,
) -> None:
    """Find the rules that best predict the target, on one column or on several.

    \b
    Examples:
      oner-sql fit examples/iris.csv
      oner-sql fit 'events/*.parquet' --target churned --objective rate --depth 3 -o model.json
      oner-sql fit loans.csv --target bad --scorecard --scale 600,50,20 -o card.json
      oner-sql fit analytics.customers --db postgresql://host/warehouse --holdout 0.2
    """
    if json:
        flags.refuse("--json", summary=summary)
    if dry_run:
        flags.refuse("--dry-run", output=output, plot=plot, summary=summary)
        _dry_run(source, json, rest)
        return
    with console.working(rest, source) as options:
        _check_outputs(output, MODEL, plot, input_files(source, options["db"]))
        model = api.fit(source, **options)
    if plot is not None:
        model.save_plot(plot)
    if output is not None:
        model.save(output)
    if json:
        console.show_json(model.to_dict())
        return
    console.show(model.summary_blocks() if summary else model.blocks())
    if output is not None:
        console.saved("Saved the model", output)


def _check_outputs(
    output: str | None, kind: OutputKind, plot: str | None, inputs: list[Path]
) -> None:
    model_file = None if output is None else realpath(check_output(output, kind, inputs))
    if plot is not None and realpath(check_image(plot, inputs)) == model_file:
        raise InputError("--output and --plot name the same file; choose two names")


def _dry_run(source: str, json: bool, rest: dict[str, Any]) -> None:
    with console.working(rest, source) as options:
        statements, reads = api.plan_fit(source, **options)
    if json:
        console.show_json({"statements": statements, **({"reads": reads} if reads else {})})
        return
    console.out("".join(f"{statement};\n\n" for statement in statements))
    console.say("The counting statements follow these, and depend on their results.")
    for times in sorted(set(reads.values())):
        names = ", ".join(name for name, each in reads.items() if each == times)
        console.say(
            f"Read at most {times} times, and once more for each zoom or new "
            f"deal of a holdout: {names}."
        )


@click.command(cls=flags.LearningCommand, epilog=flags.SOURCE_HELP)
@flags.source
@flags.target
@flags.value("--folds", "K", "The number of folds. [default: 10]", int)
@flags.value("--fold-column", "COLUMN", "Take each row's fold from this column.")
@flags.gains_plot
@flags.json
@flags.growing
@flags.learning
@flags.access
def cv(source: str, plot: str | None, json: bool, **rest: Any) -> None:
    """Cross-validate: choose the column and its rules afresh in each fold.

    \b
    Examples:
      oner-sql cv examples/iris.csv --method holte
      oner-sql cv orders --db shop.duckdb --target returned --key customer_id --folds 5
    """
    with console.working(rest, source) as options:
        if plot is not None:
            check_image(plot)
        evaluation = api.cross_validate(source, **options)
    show_evaluation(evaluation, plot, json)


@click.command(cls=flags.LearningCommand, epilog=flags.SOURCE_HELP)
@flags.source
@flags.target
@flags.switch("--gate", "Exit 1 if a column may leak the answer, or is past --max-auc.")
@flags.value("--max-auc", "X", "Fail a column whose AUC, or R², is higher. Implies --gate.", float)
@flags.repeated("--allow", "COLUMNS", "Let these columns pass the gate.", flags.items)
@flags.json
@flags.learning
@flags.access
def rank(
    source: str, gate: bool, max_auc: float | None, allow: list[str], json: bool, **rest: Any
) -> None:
    """Rank every column by how well it sorts the target, and look for leaks.

    \b
    Examples:
      oner-sql rank customers --db shop.duckdb --target churned
      oner-sql rank features.parquet --target churned --gate --max-auc 0.9 --allow tenure
    """
    check_max_auc(max_auc)
    if not (gate or json or max_auc is not None):
        flags.refuse("a ranking without --gate", allow=allow)
    with console.working(rest, source) as options:
        ranking = api.rank(source, **options)
    failures = ranking.failures(max_auc, allow)
    if json:
        console.show_json({"passed": not failures, "failures": failures, **ranking.to_dict()})
    else:
        console.show(ranking.blocks())
    exit_on(failures if gate or max_auc is not None else [], "gate")


@click.command(cls=flags.LearningCommand, epilog=flags.SOURCE_HELP)
@flags.source
@flags.value(
    "--target -t", "COLUMN", "The classes to separate. Without one, --method defaults to length."
)
@flags.repeated("--labels", "A,B,C", "Names for the bins.", flags.items)
@flags.value("--output -o", "FILE", "Save the bins as JSON, for the commands sql and score.")
@flags.value("--plot", "FILE", "Draw each column's bins to a PNG, SVG or PDF file.")
@flags.switch("--sql", "Print a SELECT of the binned table.")
@flags.values
@flags.from_table
@flags.value("--view", "NAME", "Print the SELECT as a view of this name. To create it, see score.")
@flags.switch("--replace", "Write SQL that replaces the view, unchecked.")
@flags.json
@flags.learning
@flags.access
def bin(
    source: str,
    output: str | None,
    plot: str | None,
    sql: bool,
    values: str | None,
    table: str | None,
    view: str | None,
    replace: bool,
    json: bool,
    **rest: Any,
) -> None:
    """Cut every column into bins. With --objective rate, also group levels and weigh the evidence.

    \b
    Examples:
      oner-sql bin examples/iris.csv --bins 3 --labels small,medium,large
      oner-sql bin customers --db shop.duckdb -t churned --objective rate --monotonic -o bins.json
      oner-sql bin customers --db shop.duckdb -t churned --objective rate --plot bins.png
    """
    prints_sql = bool(sql or table or view or values)
    if view is None:
        flags.refuse("bins without --view", replace=replace)
    with console.working(rest, source) as options:
        _check_outputs(output, BINNING, plot, input_files(source, options["db"]))
        if prints_sql and is_local(options["db"]):
            options.pop("dialect", None)
        binning = api.bin(source, **options)
    statement = None
    if prints_sql:
        dialect = rest["dialect"] or binning.dialect
        statement = binning.to_sql(
            table or source, values or "label", dialect=dialect, view=view, replace=replace
        )
    if plot is not None:
        binning.save_plot(plot)
    if output is not None:
        binning.save(output)
    if statement is None:
        console.result(binning, json)
    else:
        console.statement(statement, json)
    if output is not None and not json:
        console.saved("Saved the bins", output)


COMMANDS = (fit, cv, rank, bin)
