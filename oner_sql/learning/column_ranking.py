"""The command `rank`: every column by the strength of its own bins."""

from oner_sql.learning import ranking_lines, remarks
from oner_sql.learning.column_bins import search_bins
from oner_sql.learning.training import TrainingSet
from oner_sql.results.ranking import Ranking


def rank_columns(training: TrainingSet) -> Ranking:
    """Return a line for every column, the strongest first, those set aside included."""
    search, choice = search_bins(training)
    lines = ranking_lines.for_bins(training, search, choice)
    lines += ranking_lines.for_presence(training, list(training.set_aside()))
    for column, reason in choice.skipped.items():
        lines.append(ranking_lines.without_split(training, column, reason))
    lines.sort(key=lambda line: (-line.strength, line.skipped is not None))
    notes = (*training.source.notes, *remarks.lookalikes(training))
    return Ranking(tuple(lines), training.target, training.predictor_type, training.left_out, notes)
