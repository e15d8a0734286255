"""The text of a dbt model, its description and its drift test."""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from oner_sql.errors import InputError, quoted
from oner_sql.metrics.drift import NOTABLE_PSI, Gates
from oner_sql.predictions.auditing import gated_figures
from oner_sql.sql import auditing, scoring
from oner_sql.sql.exports import Export
from oner_sql.sql.relations import Scan
from oner_sql.sql.score_options import Outputs
from oner_sql.sql.writer import verbatim

DEFAULT_GATES = Gates(max_psi=NOTABLE_PSI, max_unseen=0.05)
# These stand for our Jinja until users' text is escaped. SQL text cannot hold a NUL otherwise.
_RELATION, _EXEMPTION = "\0relation", "\0exemption"
_NAME = r"[A-Za-z_][\w-]*"


class DbtFiles(NamedTuple):
    model: str
    description: str
    test: str


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise InputError(
            f"a dbt model cannot be named {quoted(name)}; use letters, digits and underscores"
        )
    return name


def dbt_files(export: Export, source: str, name: str, outputs: Outputs, gates: Gates) -> DbtFiles:
    if not re.fullmatch(rf"{_NAME}(\.{_NAME})?", source, re.ASCII):
        raise InputError(
            f"dbt cannot read from {quoted(source)}; give a model or seed as NAME, "
            "or a source as SOURCE.TABLE"
        )
    if source.casefold() == name.casefold():
        raise InputError(f"the dbt model {quoted(name)} would read itself; choose another name")
    arguments = ", ".join(f"'{part}'" for part in source.split("."))
    relation = f"{{{{ {'source' if '.' in source else 'ref'}({arguments}) }}}}"
    # Under --empty, dbt gives the relation an alias of its own, which ours cannot follow.
    everything = export.writer.fragment("sql/everything", relation=verbatim(_RELATION))
    scan = Scan(exp.Paren(this=everything))
    model = export.dbt_model(scan, outputs)
    exemption = export.writer.render("sql/dbt_exemption")
    test = _inert(_drift_test(export, scan, gates)).replace(_EXEMPTION, exemption)
    return DbtFiles(
        f"{_inert(model).replace(_RELATION, relation)}\n",
        _description(export, name, outputs),
        f"-- depends_on: {{{{ ref('{name}') }}}}\n{test.replace(_RELATION, relation)}\n",
    )


def _inert(text: str) -> str:
    """Return text that dbt's Jinja prints as it is. A level could end a raw block."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)


def _drift_test(export: Export, scan: Scan, given: Gates) -> str:
    gates = replace(DEFAULT_GATES, **{k: v for k, v in vars(given).items() if v is not None})
    steps = export.audit_steps(scan, labels=bool(gates.need_labels))
    test = auditing.drift_test(steps, gates, verbatim(_EXEMPTION))
    figures = gated_figures(export.predictor)
    legend = [
        f"Fails if {figures[name].name} is above {most:g}." for name, most in gates.limits.items()
    ]
    if export.card is not None:
        legend.append("The bands of scores are tested, and so is each column.")
    return export.commented("Drift test", test, [*legend, "It fails by returning a row."])


def _description(export: Export, name: str, outputs: Outputs) -> str:
    predictor = export.predictor
    summary = " ".join(map(export.writer.sql, scoring.heading(predictor, "Scores")))
    is_card = export.card is not None
    meanings = {outputs.name: predictor.prediction_meaning()}
    if outputs.rule_number is not None:
        meanings[outputs.rule_number] = "The rule that applied."
    if outputs.points is not None:
        meanings[outputs.points] = "The score: the base points, plus one line for each column."
    for place, column in enumerate(outputs.reason_names(predictor), 1):
        of_card = f"Reason {place}, of the conditions that raise the prediction most."
        meanings[column] = of_card if is_card else "The condition of the rule that applied."
    of_rule = "The class's share of the rule's training rows."
    for column in outputs.classes(predictor).values():
        meanings[column] = "The class's probability." if is_card else of_rule

    def text(value: str) -> str:
        return json.dumps(_inert(value), ensure_ascii=False)  # JSON strings are YAML strings

    lines = ["version: 2", "", "models:", f"  - name: {name}", f"    description: {text(summary)}"]
    lines.append("    columns:")
    for column, meaning in meanings.items():
        lines += [f"      - name: {text(column)}", f"        description: {text(meaning)}"]
    return "\n".join([*lines, ""])
