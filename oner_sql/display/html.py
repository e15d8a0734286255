"""Blocks and charts as HTML. Everything that is filled in is escaped."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2

from oner_sql.display import formats
from oner_sql.display.blocks import Block, Paragraph
from oner_sql.display.charts import Legend, Mark, position_between

# Labels on an axis keep these shares of its length apart, which suits a phone.
_LEAST_ROOM = 0.14
_ROOM_PER_CHARACTER = 0.022


def fragment(blocks: Sequence[Block]) -> str:
    """Return blocks as a piece of HTML, for a notebook."""
    return render("blocks", blocks=blocks)


def render(template: str, **context: Any) -> str:
    """Return one of the templates in `templates/html`, filled in."""
    return _templates().get_template(f"html/{template}.html.j2").render(context)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oner_sql"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        amount=formats.amount,
        capitalised=formats.capitalised,
        css=_css_share,
        percent=formats.percent,
        position_between=position_between,
        quantity_among=formats.quantity_among,
        shortened=formats.shortened,
        spaced=_spaced,
    )
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    environment.tests["legend"] = lambda scale: isinstance(scale, Legend)
    return environment


def _css_share(share: float) -> str:
    return f"{min(max(share, 0), 1):.2%}"


def _spaced(marks: Sequence[Mark]) -> list[Mark]:
    """Return those of some ascending marks that have room for their labels."""
    kept: list[Mark] = []
    for mark in marks:
        room = max(_LEAST_ROOM, _ROOM_PER_CHARACTER * len(mark.text))
        if not kept or mark.position - kept[-1].position >= room:
            kept.append(mark)
    return kept
