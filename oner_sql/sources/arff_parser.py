"""This module parses ARFF files as Weka does.

Python's libraries for ARFF refuse comments, dates and row weights. The functions here raise
`ValueError` or `LookupError` for a line that is not valid, and `parse` adds the line's number.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from oner_sql.errors import InputError, quoted
from oner_sql.sources.local_files import TextFile
from oner_sql.sources.source import check_width

DEFAULT_WEIGHT = "1"

_MISSING = "?"
# A quoted string, a comment, a brace or a bare word. Commas and spaces alike part the tokens.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\x00- ,%{}]+""")
# A row's weight is its last three tokens, as in {5}.
_WEIGHT_TOKENS = 3
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The zeros of 007 and 7.0, which would keep them from being read as integers.
_REDUNDANT_ZEROS = re.compile(r"^0+(?=\d)|(?<=\d)\.0*$")
_EXPECTED_ATTRIBUTE = "an @attribute with a name and a type was expected"

_DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"
# In a format of Java's SimpleDateFormat: quoted text, a run of one letter, or a percent sign.
_DATE_FORMAT_PART = re.compile(r"'(?P<text>.*?)'|(?P<letter>[A-Za-z])(?P=letter)*|%")
# From those runs of letters to strptime's codes.
_DATE_CODES = {
    **{"yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"EEEE": "%A", "EEE": "%a", "dd": "%d", "d": "%d", "DDD": "%j", "HH": "%H", "H": "%H"},
    **{"hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "m": "%M", "ss": "%S", "s": "%S"},
    **{"SSS": "%f", "Z": "%z", "XXX": "%z", "XX": "%z", "X": "%z"},
}
_TIME_CODE = re.compile("%[HIMS]")


@dataclass(frozen=True)
class ArffAttribute:
    """An attribute is ARFF's word for a column. Each type of attribute has a subclass."""

    name: str

    def to_field(self, value: str) -> str:
        """Return a value as a field of a CSV file, or raise if the attribute cannot have it."""
        return value

    def sparse_default(self) -> str | None:
        """Return the field for a sparse row that leaves this attribute out."""
        return None


@dataclass(frozen=True)
class StringAttribute(ArffAttribute):
    """A string attribute holds any text."""


@dataclass(frozen=True)
class RelationalAttribute(ArffAttribute):
    """A relational attribute holds a nested table in each row."""


@dataclass(frozen=True)
class NumericAttribute(ArffAttribute):
    """A numeric attribute is one that is declared numeric, real or integer."""

    def to_field(self, value: str) -> str:
        float(value)  # raises if it is not a number
        return _REDUNDANT_ZEROS.sub("", value)

    def sparse_default(self) -> str:
        return "0"


@dataclass(frozen=True)
class NominalAttribute(ArffAttribute):
    """A nominal attribute holds one of the values that it declares."""

    values: tuple[str, ...]

    def to_field(self, value: str) -> str:
        if value not in self.values:
            raise ValueError(f"{quoted(value)} is not declared for {quoted(self.name)}")
        return value

    def sparse_default(self) -> str:
        return self.values[0]


@dataclass(frozen=True)
class DateAttribute(ArffAttribute):
    """A date attribute holds dates or timestamps in one format, which become ISO 8601."""

    strptime_format: str

    def to_field(self, value: str) -> str:
        moment = datetime.strptime(value, self.strptime_format)
        if _TIME_CODE.search(self.strptime_format):
            return str(moment)
        return str(moment.date())


class ArffRow(NamedTuple):
    """An ARFF row is a weight, and a field for each attribute. A missing value is None."""

    weight: str
    fields: list[str | None]


class ArffTable(Struct, frozen=True):
    """An ARFF table is the content of one file."""

    # How messages name the file.
    title: str
    attributes: Sequence[ArffAttribute]
    rows: Sequence[ArffRow]


class _LineTokenizer:
    """A line tokenizer splits lines into tokens, and counts the lines for messages."""

    def __init__(self) -> None:
        self.line_number = 0

    def tokenize(self, text: Iterable[str]) -> Iterator[list[str]]:
        """Yield the tokens of each line that has any, without its comment."""
        for line in text:
            self.line_number += 1
            tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
            if tokens:
                yield tokens


def parse(file: TextFile) -> ArffTable:
    """Return the attributes and rows of a file."""
    tokenizer = _LineTokenizer()
    with file.opened() as text:
        try:
            lines = tokenizer.tokenize(text)
            attributes = _attributes(lines, until="@data")
            check_width(len(attributes))
            rows = [_row(tokens, attributes) for tokens in lines]
            return ArffTable(file.title, attributes, rows)
        except (UnicodeError, InputError):  # these are ValueErrors with messages of their own
            raise
        except ValueError as error:
            cause = str(error)
        except LookupError:
            cause = "something is missing or unknown"
    raise InputError(f"line {tokenizer.line_number} of {file} is not valid ARFF ({cause}); mend it")


def _attributes(lines: Iterator[list[str]], until: str) -> list[ArffAttribute]:
    """Return the attributes that are declared before the line with the keyword `until`."""
    attributes: list[ArffAttribute] = []
    for first, *rest in lines:
        keyword = first.lower()
        if keyword == until and attributes:
            return attributes
        if keyword == "@relation":
            continue
        if keyword != "@attribute":
            raise ValueError(_EXPECTED_ATTRIBUTE)
        attribute = _attribute([_unquoted(token) for token in rest])
        if isinstance(attribute, RelationalAttribute):
            _attributes(lines, until="@end")  # skips the nested attributes
        attributes.append(attribute)
    raise ValueError(f"{until} was expected")


def _attribute(words: Sequence[str]) -> ArffAttribute:
    """Return the attribute that the words after @attribute declare."""
    if len(words) < 2:
        raise ValueError(_EXPECTED_ATTRIBUTE)
    name, type_name, *details = words
    match type_name.lower():
        case "numeric" | "real" | "integer":
            return NumericAttribute(name)
        case "{":
            before_closing_brace = details[:-1]
            return NominalAttribute(name, tuple(before_closing_brace))
        case "string":
            return StringAttribute(name)
        case "date":
            java_format = details[0] if details else _DEFAULT_DATE_FORMAT
            return DateAttribute(name, _DATE_FORMAT_PART.sub(_strptime_part, java_format))
        case "relational":
            return RelationalAttribute(name)
        case _:
            raise ValueError(_EXPECTED_ATTRIBUTE)


def _strptime_part(match: re.Match[str]) -> str:
    """Return one part of a Java date format as strptime spells it."""
    part = match[0]
    if match["letter"]:
        if part not in _DATE_CODES:
            raise ValueError(f"{quoted(part)} in a date format is not supported")
        return _DATE_CODES[part]
    if part == "%":
        return "%%"
    if part == "''":
        return "'"
    return match["text"].replace("%", "%%")


def _unquoted(token: str) -> str:
    """Return a token without any quotes around it, and with its backslash escapes resolved."""
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _row(tokens: list[str], attributes: Sequence[ArffAttribute]) -> ArffRow:
    weight = DEFAULT_WEIGHT
    if len(tokens) > _WEIGHT_TOKENS and tokens[-_WEIGHT_TOKENS] == "{":
        *tokens, _opening_brace, weight, _closing_brace = tokens
    if tokens[0] == "{":
        return ArffRow(weight, _sparse_fields(tokens[1:-1], attributes))
    if len(tokens) != len(attributes):
        raise ValueError(f"it has {len(tokens)} values for {len(attributes)} attributes")
    return ArffRow(weight, list(map(_field, tokens, attributes)))


def _sparse_fields(tokens: list[str], attributes: Sequence[ArffAttribute]) -> list[str | None]:
    """Return the fields of a sparse row, whose tokens are an index and a value in turn."""
    indexes, values = map(int, tokens[0::2]), tokens[1::2]
    given = dict(zip(indexes, values, strict=True))
    fields = []
    for index, attribute in enumerate(attributes):
        if index in given:
            fields.append(_field(given.pop(index), attribute))
        else:
            fields.append(attribute.sparse_default())
    if given:
        raise ValueError("an index is past the last attribute")
    return fields


def _field(token: str, attribute: ArffAttribute) -> str | None:
    if token == _MISSING:
        return None
    return attribute.to_field(_unquoted(token))
