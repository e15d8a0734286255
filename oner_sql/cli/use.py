"""The commands that run a saved model on a source."""

import tempfile
from pathlib import Path
from typing import Any

import click

from oner_sql import api
from oner_sql.binning import Binning
from oner_sql.cli import console, flags
from oner_sql.display import plots
from oner_sql.metrics.drift import Gates
from oner_sql.model import Model
from oner_sql.outputs.output import check_not_input, input_files
from oner_sql.outputs.to_image import check_image, to_image
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.results.comparison import check_min_gain

FAILED_GATE = 1
_CHUNK = 2**20
_HELP = f"{flags.MODEL_HELP} {flags.SOURCE_HELP}"


@click.command(epilog=f"{flags.SAVED_HELP} {flags.SOURCE_HELP}")
@flags.model
@flags.source
@flags.value("--output -o", "FILE", "Write a CSV, TSV, JSON-lines, Parquet or Excel file.")
@flags.value("--table", "NAME", "Write a new table in the database.")
@flags.view
@flags.replace
@flags.switch("--json", "Print JSON lines, not CSV.")
@flags.outputs
@flags.values
@flags.where
@flags.access
def score(model_file: str, source: str, output: str | None, json: bool, **rest: Any) -> None:
    """Add the prediction to every row or, from saved bins, put bins in the columns' place.

    \b
    Examples:
      oner-sql score model.json new.csv --keep id --probabilities
      oner-sql score model.json new.parquet --top 0.1 --key id --reason why -o calls.xlsx
      oner-sql score card.json new.csv --points score --limit 500 --value spend --key id
      oner-sql score model.json customers --db shop.duckdb --view churn_scores
      oner-sql score bins.json customers --db shop.duckdb --view customers_woe --values woe
    """
    model = api.load(model_file)
    if isinstance(model, Binning):
        others = flags.names(flags.outputs) - {"keep"}
        flags.refuse_others(flags.given(rest), "bins", rest.keys() - others)
    else:
        flags.refuse_others(flags.given(rest), "a model", rest.keys() - {"values"})
    if output == "-" or (output, rest["table"], rest["view"]) == (None, None, None):
        flags.refuse("rows that are printed", replace=rest["replace"])
        _print_scores(model, source, json, rest)
        return
    flags.refuse("rows that are not printed", json=json)
    if output is not None:
        check_not_input(output, input_files(model_file))
    with console.working(rest, source) as options:
        model.score(source, path=output, **flags.with_probabilities(options, model))
    what = "binned rows" if isinstance(model, Binning) else "scores"
    console.saved(f"Wrote the {what}", output or rest["table"] or rest["view"])


def _print_scores(model: Model | Binning, source: str, json: bool, rest: dict[str, Any]) -> None:
    """Going by way of a file means that an error leaves no half-written output."""
    with tempfile.TemporaryDirectory(prefix="oner_sql_") as folder:
        path = Path(folder) / ("scores.jsonl" if json else "scores.csv")
        with console.working(rest, source) as options:
            model.score(source, path=path, **flags.with_probabilities(options, model))
        with path.open(encoding="utf-8", newline="") as scores:
            while text := scores.read(_CHUNK):
                console.out(text)


@click.command(epilog=_HELP)
@flags.model
@flags.source
@flags.gains_plot
@flags.json
@flags.where
@flags.access
def evaluate(model_file: str, source: str, plot: str | None, json: bool, **rest: Any) -> None:
    """Compare the predictions with a source's labels.

    \b
    Examples:
      oner-sql evaluate model.json test.csv
      oner-sql evaluate model.json customers --db shop.duckdb --where "year = 2025" --json
    """
    model = api.load_model(model_file)
    if plot is not None:
        check_image(plot)
    with console.working(rest, source) as options:
        evaluation = model.evaluate(source, **options)
    show_evaluation(evaluation, plot, json)


def show_evaluation(evaluation: Evaluation, plot: str | None, json: bool) -> None:
    if plot is not None:
        to_image(plot, lambda: plots.figure(evaluation.chart()))
    console.result(evaluation, json)


@click.command(epilog=f"{flags.SAVED_HELP} {flags.SOURCE_HELP}")
@flags.model
@flags.source
@flags.json
@flags.segments
@flags.gates
@flags.where
@flags.access
def audit(model_file: str, source: str, json: bool, **rest: Any) -> None:
    """Set each rule's rows and results beside those in training. Exits 1 past a limit.

    \b
    Examples:
      oner-sql audit model.json this_month.csv
      oner-sql audit model.json customers --db shop.duckdb --by signed_up --period month
      oner-sql audit model.json customers --db shop.duckdb --max-psi 0.2 --max-unseen 0.01
      oner-sql audit bins.json this_month.csv --max-psi 0.2
    """
    model = api.load(model_file)
    gates = flags.given({name: rest.pop(name) for name in flags.names(flags.gates)})
    Gates(**gates)  # a bad limit is refused before the scan
    with console.working(rest, source) as options:
        result = model.audit(source, **options)
    failures = result.failures(**gates)
    if json:
        console.show_json({"passed": not failures, "failures": failures, **result.to_dict()})
    else:
        console.show(result.blocks())
    exit_on(failures, "audit")


@click.command(epilog=f"OLD and NEW are files written by fit --output. {flags.SOURCE_HELP}")
@click.argument("old")
@click.argument("new")
@flags.source
@flags.value(
    "--min-gain", "X", "Exit 1 unless it gains this, beyond chance; 0.01 is one point.", float
)
@flags.json
@flags.where
@flags.access
def compare(
    old: str, new: str, source: str, min_gain: float | None, json: bool, **rest: Any
) -> None:
    """Test two models on the same rows, to decide whether the new should replace the old.

    \b
    Examples:
      oner-sql compare live.json retrained.json this_month.csv
      oner-sql compare live.json retrained.json customers --db shop.duckdb --min-gain 0.01
    """
    check_min_gain(min_gain)
    with console.working(rest, source) as options:
        result = api.compare(old, new, source, **options)
    failures = result.failures(min_gain)
    if json:
        console.show_json({"passed": not failures, "failures": failures, **result.to_dict()})
    else:
        console.show(result.blocks())
    exit_on(failures, "comparison")


def exit_on(failures: list[str], check: str) -> None:
    for failure in failures:
        console.say(f"{check} failed: {failure}")
    if failures:
        raise click.exceptions.Exit(FAILED_GATE)


@click.command(epilog=f"{_HELP} The rules are evaluated and audited on it.")
@flags.model
@click.argument("source", required=False)
@click.option("--output", "-o", metavar="FILE", default="report.html", help="The page to write.")
@flags.segments
@flags.where
@flags.access
def report(model_file: str, source: str | None, output: str, **rest: Any) -> None:
    """Write one self-contained HTML page about a model, by default to report.html.

    \b
    Examples:
      oner-sql report model.json -o report.html
      oner-sql report model.json customers --db shop.duckdb --by signed_up --period month
    """
    model = api.load_model(model_file)
    check_not_input(output, input_files(model_file))
    with console.working(rest, source) as options:
        model.report(output, source, **options)
    console.saved("Wrote the report", output)


COMMANDS = (score, evaluate, audit, compare, report)
