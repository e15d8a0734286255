"""Blocks as terminal text. Users' text goes in as text, never as markup or control codes."""

import io
from collections.abc import Sequence
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from oner_sql.display.blocks import Block, Paragraph, Table
from oner_sql.errors import printable

_STYLES = {"lead": "bold", "warning": "yellow", "plain": ""}
_UNLIMITED_WIDTH = 100_000


def plain(blocks: Sequence[Block]) -> str:
    """Return blocks as text with no colour, and with no line wrapped."""
    text = io.StringIO()
    console = Console(file=text, width=_UNLIMITED_WIDTH, color_system=None, force_jupyter=False)
    _print(console, blocks)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def show(blocks: Sequence[Block], stream: TextIO) -> None:
    """Print blocks: on a terminal in colour and to its width, and otherwise plain."""
    if stream.isatty():
        _print(Console(file=stream), blocks)
    else:
        print(plain(blocks), file=stream)


def _print(console: Console, blocks: Sequence[Block]) -> None:
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before is not None and (isinstance(before, Table) or isinstance(block, Table)):
            console.print()
        if isinstance(block, Paragraph):
            console.print(Text(printable(block.text), _STYLES[block.tone]))
            continue
        if block.title:
            console.print(Text(printable(block.title), "bold"))
        console.print(Padding.indent(_table(block), 2))


def _table(block: Table) -> RichTable:
    shown = RichTable(box=None, pad_edge=False, show_header=bool(block.headers), header_style="dim")
    for position, align in enumerate(block.align):
        header = Text(printable(block.headers[position]) if block.headers else "")
        shown.add_column(
            header,
            justify="left" if align == "l" else "right",
            overflow="fold",
            no_wrap=align == "r",
        )
    for row in block.rows:
        shown.add_row(*(Text(printable(cell)) for cell in row))
    return shown
