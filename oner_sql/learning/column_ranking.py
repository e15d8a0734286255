"""The command `rank`: every column by the strength of its own bins."""

from dataclasses import replace

from oner_sql.counting.roles import ColumnSetup
from oner_sql.counting.target_rows import read_rate_or_mean
from oner_sql.learning import applicability, leak_flags, ranking_lines, remarks
from oner_sql.learning.column_bins import search_bins
from oner_sql.learning.training import TrainingSet, count_features, select_rows
from oner_sql.results.ranking import Ranking
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source


def prepare_for_rate_or_mean(source: Source, setup: ColumnSetup, options: Options) -> TrainingSet:
    """Return a training set whose objective is decided by what the target proves to be."""
    rows = select_rows(source, setup.roles, options)
    target_rows = read_rate_or_mean(source.engine, rows.kept, setup, options)
    if target_rows.objective != options.objective:
        options = replace(options, objective=target_rows.objective)
        applicability.check("rank", options)  # so far they were checked only for a rate
    return count_features(source, setup, options, rows, target_rows)


def rank_columns(training: TrainingSet) -> Ranking:
    """Return a line for every column, the strongest first, those set aside included."""
    search, choice = search_bins(training, for_ranking=True)
    lines = ranking_lines.for_bins(training, search, choice)
    used = [
        remarks.SplitColumn(split.column, bool(line.beyond_chance))
        for split, line in zip(choice.ranking, lines, strict=True)
        if split.rules > 1
    ]
    notes = (
        *remarks.on_the_data(training),
        *remarks.possible_class_codes(training),
        *remarks.repeated_rows_under(training, used),
    )
    lines.sort(key=lambda line: -line.strength)
    set_aside = training.set_aside()
    leaks = leak_flags.by_presence(training, list(set_aside))
    for column, reason in {**set_aside, **choice.skipped}.items():
        lines.append(ranking_lines.unmeasured(column, reason, leaks.get(column)))
    return Ranking(
        tuple(lines), training.target, training.options.objective, training.left_out, notes
    )
