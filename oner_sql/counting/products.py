"""Has the engine add up the products that a scorecard's regression is solved from.

A regression has a dozen coefficients, which a sample settles to well within a point. So a large
table is sampled, by a hash of its rows: that is the same sample in every engine and row order.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oner_sql.counting.counter import RowCounter
from oner_sql.counting.fold_plans import even_hash
from oner_sql.counting.profile import Profile
from oner_sql.engines.base import Engine
from oner_sql.errors import SourceChangedError
from oner_sql.metrics.sums import Sums, against_rest
from oner_sql.rules.partition import Partition
from oner_sql.schema.ordinals import Array
from oner_sql.sql import folds, products
from oner_sql.sql.folds import HoldoutScheme
from oner_sql.sql.products import ByClass, RegressedRows, Sample
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# A table of more rows than the first number is sampled down to about the second.
LARGEST_UNSAMPLED = 200_000
_SAMPLE_ROWS = 100_000
# Any seed will do that a holdout is unlikely to have. The share only serves to test the hash.
_SCHEME = HoldoutScheme(seed=2**31 - 19, share=0.5)
# Codes are 32-bit integers, which are quick to group by.
_LARGEST_CODE = 10**9


def sample_bucket(counter: RowCounter, profile: Profile) -> Expression | None:
    """Return the hash that picks a sample, or None if all the rows are to be used."""
    # A sample of rows with counts would be no sample of the rows that they stand for.
    if counter.size <= LARGEST_UNSAMPLED or profile.roles.count is not None:
        return None
    found = even_hash(counter, profile, _SCHEME)
    return None if found is None else folds.by_bucket(_SCHEME, found.integers).fold


def statements_for(engine: Engine, columns: int) -> int:
    """Return how many statements the sums of so many columns take."""
    return math.ceil(len(products.sums(range(columns))) / engine.dialect.max_aggregates)


class ProductSums(NamedTuple):
    """A regression's loss at some coefficients, with what Newton's method needs to improve them.

    The intercept comes first. The residuals are the negative of the loss's gradient.
    """

    loss: float
    residuals: Array
    hessian: Array


@dataclass
class ProductCounter:
    """A product counter sums the products of some columns' values, over one set of rows.

    Each column has a value for each of its bins, and is known by the number that `add` gave it.
    Weights are scaled so that the sums are in independent observations.
    """

    counter: RowCounter
    regressed: RegressedRows
    # The share of the table's information that these rows hold.
    share: float
    _codes: list[Expression] = field(default_factory=list)
    # For each column, the value that a code of 1 stands for.
    _code_sizes: list[float] = field(default_factory=list)
    _kept: Scan | None = None

    @classmethod
    def of(
        cls,
        counter: RowCounter,
        totals: Sums,
        positive: int | None,
        observation: float,
        held_out: int | None,
        bucket: Expression | None,
    ) -> "ProductCounter":
        """Return the counter of the rows outside a fold, whose sums are `totals`.

        `positive` is the position of that class, or None for a mean. `observation` is the weight of
        an independent row, and `bucket` is from `sample_bucket`.
        """
        writer = counter.engine.writer
        label = fold = sample = None
        if positive is not None:
            ordinal = list(counter.classes.positions)[positive]
            label = writer.ordinal_literal(ordinal, counter.classes.kind)
        if held_out is not None:
            ordinal = list(counter.folds.positions)[held_out]
            fold = writer.ordinal_literal(ordinal, counter.folds.kind)
        # How many of the table's rows each sampled one stands for.
        one_in, rate = ByClass(1.0, 1.0), 0.0
        if bucket is not None:
            limits = _bucket_limits(totals, positive)
            sample = Sample(bucket, limits)
            one_in = ByClass(*(_SCHEME.buckets / limit for limit in limits))
        if positive is not None:
            rate = float(totals.weight_by_class[positive] / totals.weight)
        # The rarer class holds most of the information, so its sampling counts the most.
        rows_per_sampled = one_in.positive * (1 - rate) + one_in.others * rate
        scaling = ByClass(*(each / rows_per_sampled / observation for each in one_in))
        regressed = RegressedRows(counter.rows, label, scaling, fold, sample)
        return cls(counter, regressed, share=1 / rows_per_sampled)

    def add(self, lines: Partition, values: Array) -> None:
        """Take one more column, with a value for each of its segments. They must not all be 0."""
        size = float(np.abs(values).max()) / _LARGEST_CODE
        codes = np.rint(values / size).astype(np.int64).tolist()
        self._codes.append(products.code(self.counter.engine.writer, lines, codes))
        self._code_sizes.append(size)

    def keep(self, columns: Sequence[int]) -> None:
        """Say that only these columns will be asked for again, so their patterns may be kept."""
        if self.counter.engine.keeps_rows:
            self._kept = self.counter.engine.kept(self._patterns(columns))

    def sums(self, columns: Sequence[int], coefficients: Array | None) -> ProductSums:
        """Return the sums of a logistic regression, or with None those of least squares about 0."""
        engine = self.counter.engine
        sizes = np.array([1.0, *(self._code_sizes[column] for column in columns)])
        logit = None
        if coefficients is not None:
            intercept, *factors = (coefficients * sizes).tolist()
            logit = intercept, factors
        patterns = self._kept or self._patterns(columns)
        scan = products.residuals(engine.writer, patterns, columns, logit)
        loss, *rest = engine.aggregates(scan, products.sums(columns))
        if loss is None:
            raise SourceChangedError
        residuals, triangle = np.split(np.array(rest, dtype=float), [len(sizes)])
        upper = np.zeros((len(sizes), len(sizes)))
        upper[np.triu_indices(len(sizes))] = triangle
        hessian = upper + np.triu(upper, 1).T
        return ProductSums(float(loss), residuals * sizes, hessian * np.outer(sizes, sizes))

    def _patterns(self, columns: Sequence[int]) -> Scan:
        codes = {column: self._codes[column] for column in columns}
        return products.patterns(self.counter.engine.writer, self.regressed, codes)


def _bucket_limits(totals: Sums, positive: int | None) -> ByClass:
    """Return the buckets to take. Each of two classes gets half the sample, or all that it has."""
    if positive is None:
        return ByClass(*[_buckets_for(_SAMPLE_ROWS, float(totals.rows))] * 2)
    others, positives = against_rest(totals.rows_by_class, positive).tolist()
    return ByClass(*(_buckets_for(_SAMPLE_ROWS / 2, rows) for rows in (positives, others)))


def _buckets_for(wanted: float, rows: float) -> int:
    return math.ceil(_SCHEME.buckets * wanted / max(rows, wanted))
