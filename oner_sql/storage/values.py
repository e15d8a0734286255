"""Reaches every value of a column's own type, to turn it into JSON or back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from msgspec import structs

from oner_sql.predictions import predictor_named
from oner_sql.results.bins import Bins
from oner_sql.results.fit import Fit
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Branch, Leaf, Node
from oner_sql.schema.columns import Column, Kind, Value

Converter: TypeAlias = Callable[[Kind, Value], Value]


def converted_bins(saved: Bins, convert: Converter) -> Bins:
    trees = {name: _tree(tree, convert) for name, tree in saved.trees.items()}
    return replace(saved, columns=tuple(map(_bare, saved.columns)), trees=trees)


def converted_fit(saved: Fit, convert: Converter) -> Fit:
    """Return a fit with its values converted, and without its holdout."""
    tree = _tree(saved.tree, convert)
    features = tree.partition.features
    along = features[0].kind if features else Kind.TEXT
    return replace(
        saved,
        tree=tree,
        columns=tuple(map(_bare, saved.columns)),
        balanced=None if saved.balanced is None else _tree(saved.balanced, convert),
        ranking=tuple(
            replace(e, cuts=[convert(e.kind, cut) for cut in e.cuts]) for e in saved.ranking
        ),
        holdout=None,
        slices=tuple(replace(each, high=convert(along, each.high)) for each in saved.slices),
    )


def _tree(tree: Tree, convert: Converter) -> Tree:
    value_kind = predictor_named(tree.predicts).value_kind(tree.target)

    def node(old: Node) -> Node:
        if isinstance(old, Leaf):
            return structs.replace(old, prediction=convert(value_kind, old.prediction))
        own = partial(convert, old.feature.kind)
        branches = (
            Branch(tuple(t.converted(own) for t in b.tests), node(b.then)) for b in old.branches
        )
        return structs.replace(old, feature=_bare(old.feature), branches=tuple(branches))

    target = tree.target
    classes = tuple(convert(target.kind, label) for label in target.classes)
    cuts = target.cuts and tuple(convert(target.column.kind, cut) for cut in target.cuts)
    return replace(
        tree,
        root=node(tree.root),
        target=replace(target, column=_bare(target.column), classes=classes, cuts=cuts),
    )


def _bare(column: Column) -> Column:
    """Return a column without the engine's name for its type, which means nothing elsewhere."""
    if column.part is not None:
        return column.reading(_bare(column.part.of))
    return replace(column, type_name="")
