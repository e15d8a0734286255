"""This module says why columns cannot be parsed, and which flags would let them be."""

import re
import shlex
from collections.abc import Iterable, Mapping

from msgspec import Struct

from oner_sql.errors import InputError, quoted

_REPEATABLE_FLAGS = ("null", "categorical")


class SuggestedFlag(Struct, frozen=True):
    """A suggested flag is an option of the command, with a value, that a message offers."""

    name: str
    value: str

    def __str__(self) -> str:
        # After a space, a value that starts with a dash would be taken for another flag.
        separator = "=" if self.value.startswith("-") else " "
        return f"--{self.name}{separator}{shlex.quote(self.value)}"


class ParseProblem(Struct, frozen=True):
    """A parse problem is why a column cannot be read as it stands, with flags to settle it."""

    # The rest of a sentence that starts with the column's name.
    cause: str
    flags: tuple[SuggestedFlag, ...] = ()


def null_flags(words: Iterable[str]) -> tuple[SuggestedFlag, ...]:
    """Return the flags that make these words missing values."""
    return tuple(SuggestedFlag("null", word) for word in words)


def categorical_flag(column: str) -> SuggestedFlag:
    """Return the flag that keeps a column as text. It takes a list, written as in a CSV file."""
    needs_quotes = re.search('[,"]|^ ', column) is not None
    if needs_quotes:
        column = '"' + column.replace('"', '""') + '"'
    return SuggestedFlag("categorical", column)


def parse_error(problems: Mapping[str, ParseProblem]) -> InputError:
    """Return one error for the problems of all columns, which ends in flags that can be pasted."""
    causes = "; ".join(f"column {quoted(name)} {each.cause}" for name, each in problems.items())
    message = f"{causes}; mend the values"
    if flags := _compatible_flags(problems):
        message += f" or, if this fits them, add: {' '.join(map(str, flags))}"
    return InputError(message)


def _compatible_flags(problems: Mapping[str, ParseProblem]) -> list[SuggestedFlag]:
    """Return the problems' flags, each once. Where two disagree, the first wins."""
    flags = []
    first_values: dict[str, str] = {}
    for column, problem in problems.items():
        for flag in problem.flags:
            first_value = first_values.setdefault(flag.name, flag.value)
            if flag.name in _REPEATABLE_FLAGS or flag.value == first_value:
                flags.append(flag)
            elif flag.name == "decimal":
                # A file has one decimal mark, so a column with the other can only stay text.
                flags.append(categorical_flag(column))
    return list(dict.fromkeys(flags))
