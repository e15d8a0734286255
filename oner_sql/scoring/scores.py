"""A source's rows with a model's predictions beside them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from oner_sql.outputs.selection import Selection
from oner_sql.predictions import Predictor
from oner_sql.schema.columns import Column, find_column
from oner_sql.scoring.binding import NewRows, bound_for_output, number_column
from oner_sql.sources.source import Source
from oner_sql.sql import scoring
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.score_options import Outputs, refuse_repeats
from oner_sql.sql.writer import Expression


@dataclass(frozen=True)
class ScoringJob(NewRows):
    """Rows to score, and the columns wanted, whose types are not yet known."""

    predictor: Predictor
    outputs: Outputs

    @contextmanager
    def selected(self, passing: str | None) -> Iterator[Selection]:
        also = [each.name for each in (self.outputs.key, self.outputs.value) if each is not None]
        with bound_for_output([self.predictor], self, passing, also) as (source, binding):
            yield self._selection(source, CaseBuilder(source.engine.writer, binding.columns))

    def _selection(self, source: Source, cases: CaseBuilder) -> Selection:
        outputs = self.outputs
        if outputs.key is not None:
            key = find_column(source.columns, outputs.key.name, "key column")
            outputs = replace(outputs, key=source.converted.get(key.name, key))
        if outputs.value is not None:
            outputs = replace(outputs, value=number_column(source, outputs.value.name, "value"))
        passed = source.columns
        if outputs.keep is not None:
            passed = list(dict.fromkeys(source.column(each.name) for each in outputs.keep))
        passed_names = [column.name for column in passed]
        computed = outputs.added_names(self.predictor)
        refuse_repeats(passed_names, computed)

        def query(keep: Sequence[Column] | None, is_sorted: bool) -> Expression:
            wanted = replace(outputs, keep=keep)
            return scoring.scoring_query(cases, self.predictor, source.scan, wanted, is_sorted)

        # With a star, a view follows its source's columns on the engines that let it. Some
        # engines find the top rows faster without one.
        is_everything = outputs.keep is None and not outputs.is_list
        return Selection(
            source,
            passed,
            computed,
            names=[*passed_names, *computed],
            file_query=lambda keep: query(keep, is_sorted=True),
            table_query=lambda: query(None if is_everything else passed, is_sorted=False),
        )
