"""Reaches every value of a column's own type, to turn it into JSON or back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from msgspec import structs

from oner_sql.predictions import predictor_named
from oner_sql.results.bins import Bins
from oner_sql.results.fit import CardFit, Fit, TreeFit
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Branch, Leaf, Node
from oner_sql.schema.columns import Column, Kind, Value

Converter: TypeAlias = Callable[[Kind, Value], Value]
_SomeFit = TypeVar("_SomeFit", bound=Fit)


def converted_bins(saved: Bins, convert: Converter) -> Bins:
    trees = {name: _tree(tree, convert) for name, tree in saved.trees.items()}
    return replace(saved, columns=tuple(map(_bare, saved.columns)), trees=trees)


def converted_fit(saved: _SomeFit, convert: Converter) -> _SomeFit:
    """Return a fit with its values converted, and without its evaluations."""
    own: dict[str, Any] = {}
    if isinstance(saved, CardFit):
        own = {"card": _card(saved.card, convert)}
    elif isinstance(saved, TreeFit):
        own = _of_tree_fit(saved, convert)
    ranking = (replace(e, cuts=[convert(e.kind, cut) for cut in e.cuts]) for e in saved.ranking)
    columns = tuple(map(_bare, saved.columns))
    return replace(saved, columns=columns, ranking=tuple(ranking), holdout=None, **own)


def _of_tree_fit(saved: TreeFit, convert: Converter) -> dict[str, Any]:
    tree = _tree(saved.tree, convert)
    features = tree.partition.features
    along = features[0].kind if features else Kind.TEXT
    return {
        "tree": tree,
        "balanced": None if saved.balanced is None else _tree(saved.balanced, convert),
        "slices": tuple(replace(each, high=convert(along, each.high)) for each in saved.slices),
    }


def _card(card: Scorecard, convert: Converter) -> Scorecard:
    columns = tuple(replace(each, lines=_tree(each.lines, convert)) for each in card.columns)
    return replace(card, columns=columns, bands=_tree(card.bands, convert), training=None)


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
