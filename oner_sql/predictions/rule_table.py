"""The printed table of a predictor's rules."""

from collections.abc import Sequence

from oner_sql.display.blocks import Table, TableColumn, abridged, figure_column, table, text_column
from oner_sql.display.formats import amount, whole
from oner_sql.predictions.predictor import Predictor
from oner_sql.predictions.records import Rule
from oner_sql.predictions.rule_groups import RuleGroup

RULES_SHOWN = 18
# A table of rules may run this far past its limit, for the groups that stand apart.
SPARE_LINES = 4


def rules_table(predictor: Predictor, title: str = "", most: int = RULES_SHOWN) -> Table:
    """Return the rules as a table of about `most` lines."""
    groups = predictor.rule_groups(most)
    columns = []
    numbers = [str(g.positions[0] + 1) if len(g.positions) == 1 else "" for g in groups]
    if any(numbers):
        columns.append(figure_column("#", numbers))
    conditions = [group.condition for group in groups] if len(predictor.rules) > 1 else ["any row"]
    columns += [text_column("If", conditions), *figure_columns(predictor, groups)]
    return abridged(table(title, columns), most + SPARE_LINES, "rules")


def figure_columns(predictor: Predictor, groups: Sequence[RuleGroup]) -> list[TableColumn]:
    """Return the columns that follow the conditions: what training found, and any holdout."""
    columns = predictor.rule_columns(groups)
    if not predictor.has_holdout:
        return columns
    rows = (sum(predictor.outcomes[i].held_out.rows for i in group.positions) for group in groups)
    figures = (predictor.held_out_figure(group.positions) for group in groups)
    return [
        *columns,
        figure_column("Holdout rows", map(whole, rows)),
        figure_column(
            f"Holdout {predictor.audited_attribute}", map(predictor.figure_format, figures)
        ),
    ]


def size_columns(rules: Sequence[Rule], groups: Sequence[RuleGroup]) -> list[TableColumn]:
    """Return a column of the groups' rows, and one of their weights if those differ."""
    rows = [sum(rules[i].rows for i in group.positions) for group in groups]
    weights = [sum(rules[i].weight for i in group.positions) for group in groups]
    columns = [figure_column("Rows", map(whole, rows))]
    if rows != weights:
        columns.append(figure_column("Weight", map(amount, weights)))
    return columns
