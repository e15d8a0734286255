"""The sql command: one function for each thing that it prints."""

from typing import Any

import click

from oner_sql import api
from oner_sql.binning import Binning
from oner_sql.cli import console, flags
from oner_sql.errors import InputError
from oner_sql.model import Model

_ALWAYS = {"dialect", "column"}


@click.command(epilog=flags.SAVED_HELP)
@flags.model
@flags.from_table
@flags.view
@flags.switch(
    "--replace", "Write SQL that replaces the view, unchecked, or overwrite dbt files of ours."
)
@flags.repeated(
    "--column",
    "[FEATURE=]NAME",
    "A feature's exact name in that table, if it differs.",
    flags.renaming,
)
@flags.values
@flags.switch("--audit", "Print the audit query.")
@flags.switch("--no-labels", "Audit a table without the target.")
@flags.switch_off("--no-count", "Audit single rows, with a model that was learned from counts.")
@flags.switch("--errors", "Print the query for the rows that the rules get wrong.")
@flags.value("--rule", "N", "With --errors: only this rule's.", int)
@flags.value("--dbt", "DIR", "Write a model, its description and a drift test into a dbt project.")
@flags.json
@flags.dialect
@flags.where
@flags.outputs
@flags.segments
@flags.gates
def sql(
    model_file: str,
    table: str | None,
    audit: bool,
    errors: bool,
    dbt: str | None,
    json: bool,
    **rest: Any,
) -> None:
    """Print the rules as SQL: a CASE, a SELECT, a view, an audit, or dbt files.

    \b
    Examples:
      oner-sql sql model.json
      oner-sql sql model.json --dialect snowflake --from analytics.customers --view churn_scores
      oner-sql sql model.json --audit --from customers --by signed_up --period month
      oner-sql sql model.json --dbt my_project --from stg_customers --max-psi 0.1
      oner-sql sql bins.json --from applicants --values woe --view applicants_woe
    """
    model = api.load(model_file)
    if isinstance(model, Binning):
        chosen = [
            name
            for name, is_given in (("audit", audit), ("errors", errors), ("dbt", dbt))
            if is_given
        ]
        console.statement(
            _binned(model, table, {**flags.given(rest), **dict.fromkeys(chosen)}), json
        )
        return
    options = flags.with_probabilities(flags.given(rest), model)
    jobs = audit + errors + (dbt is not None)
    if jobs > 1:
        raise InputError("--audit, --errors and --dbt each print something else; give one of them")
    if table is None:
        if jobs:
            raise InputError("that needs a table to read; name it with --from")
        _only(options, "a bare CASE, which is what you get without --from")
        console.statement(model.to_sql(**options), json, end="")
    elif dbt is not None:
        _write_dbt(model, table, options, dbt, json)
    else:
        query = _audit if audit else _errors if errors else _scores
        console.statement(query(model, table, options), json)


def _binned(binning: Binning, table: str | None, options: dict[str, Any]) -> str:
    _only(options, "bins", "values", "view", "replace", "keep", "where")
    if table is None or "column" in options:
        raise InputError("bins need a table that has their columns; name it with --from alone")
    return binning.to_sql(table, **options)


def _scores(model: Model, table: str, options: dict[str, Any]) -> str:
    _only(options, "a scoring query", "where", "view", "replace", *flags.names(flags.outputs))
    return model.scoring_sql(table, **options)


def _audit(model: Model, table: str, options: dict[str, Any]) -> str:
    _only(options, "--audit", "where", "no_labels", "count", *flags.names(flags.segments))
    labels = not options.pop("no_labels", False)
    return model.audit_sql(table, labels=labels, **options)


def _errors(model: Model, table: str, options: dict[str, Any]) -> str:
    _only(options, "--errors", "where", "rule", "keep", "name", "rule_number", "points", "reason")
    return model.errors_sql(table, **options)


def _write_dbt(model: Model, table: str, options: dict[str, Any], folder: str, json: bool) -> None:
    _only(options, "--dbt", "view", "replace", "count", *flags.names(flags.outputs, flags.gates))
    written = [str(path) for path in model.to_dbt(folder, table, **options)]
    if json:
        console.show_json({"files": written})
    else:
        console.out("".join(f"{path}\n" for path in written))


def _only(options: dict[str, Any], job: str, *allowed: str) -> None:
    flags.refuse_others(options, job, {*_ALWAYS, *allowed})
