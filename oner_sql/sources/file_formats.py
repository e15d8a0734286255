"""This module tells a file's format from its first bytes and its suffix."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from oner_sql.errors import InputError

_SNIFFED_BYTES = 4096


class InputFormat(Struct, frozen=True):
    """An input format is a kind of file that can be a source."""

    # What messages call such a file.
    title: str
    # The options of layout that are refused, as it has no use for them.
    inapplicable_options: tuple[str, ...]


DELIMITED = InputFormat("a CSV file", ("sheet",))
JSON = InputFormat("a JSON file", ("sheet", "delimiter", "skip", "header"))
ARFF = InputFormat("an ARFF file", ("sheet", "delimiter", "skip", "header"))
WORKBOOK = InputFormat("a workbook", ("delimiter", "encoding"))
PARQUET = InputFormat("a Parquet file", ("sheet", "delimiter", "skip", "header", "encoding"))

# These are by the names that `format_of` gives to suffixes. A workbook's suffix proves nothing,
# since programs save text under it.
BY_TRUSTED_SUFFIX = {"delimited": DELIMITED, "json": JSON, "arff": ARFF, "parquet": PARQUET}
_MAGIC_NUMBERS = {rb"PAR1": PARQUET, rb"PK\x03\x04|\xd0\xcf\x11\xe0": WORKBOOK}
_TEXT_STARTS = {rb"\s*(\[\s*)?\{": JSON, rb"(?i)(\s*%.*\n)*\s*@relation": ARFF}
_UNREADABLE_STARTS = {
    rb"SQLite format|(?s:.{8})DUCK": "a database; pass it with --db, and a table as the source",
    rb"BZh\d1AY|\xfd7zXZ": "compressed with bzip2 or xz; unpack it, or use gzip",
    rb"\Z": "empty; export it again",
}


def read_first_bytes(path: str, title: str) -> bytes:
    """Return the start of a local file, or raise if that shows it cannot be a source."""
    with Path(path).open("rb") as file:
        first_bytes = file.read(_SNIFFED_BYTES)
    for pattern, description in _UNREADABLE_STARTS.items():
        if re.match(pattern, first_bytes):
            raise InputError(f"{title} is {description}")
    return first_bytes


def detect_format(first_bytes: bytes, by_suffix: InputFormat | None) -> InputFormat:
    """Return a file's format: by its magic number, else its suffix, else how its text starts."""
    if by_magic_number := _first_match(_MAGIC_NUMBERS, first_bytes):
        return by_magic_number
    if by_suffix is not None:
        return by_suffix
    if by_text := _first_match(_TEXT_STARTS, first_bytes):
        return by_text
    return DELIMITED


def _first_match(patterns: Mapping[bytes, InputFormat], first_bytes: bytes) -> InputFormat | None:
    for pattern, input_format in patterns.items():
        if re.match(pattern, first_bytes):
            return input_format
    return None
