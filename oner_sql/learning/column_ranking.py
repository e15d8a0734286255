"""The command `rank`: every column by the strength of its own bins."""

from oner_sql.learning import leak_flags, ranking_lines, remarks
from oner_sql.learning.column_bins import search_bins
from oner_sql.learning.training import TrainingSet
from oner_sql.results.ranking import Ranking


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
