"""This module finds the files that a path or a pattern names, and hands them to their reader."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import EngineError, InputError, location
from oner_sql.sources import (
    delimited,
    file_formats,
    json_lines,
    parquet_files,
)
from oner_sql.sources.file_formats import InputFormat
from oner_sql.sources.local_files import (
    TextFile,
    is_url,
    not_utf8,
    plain_text_path,
    scratch_file,
    title_of,
)
from oner_sql.sources.source import Source
from oner_sql.sources.usage import Usage
from oner_sql.sql import file_scans
from oner_sql.sql.files import format_of

_STDIN = "-"
_PIPE_TITLE = "the input"
# The system raises an error if it is asked about a longer name, which a query may be.
_MAX_NAME_LENGTH = 255
_MAX_CAUSE_LENGTH = 200
# These match DuckDB's errors: those about an encoding, and the kinds that a bad file can cause.
_ENCODING_ERROR = re.compile(r"(?i)invalid unicode|utf-8|byte order mark")
_BAD_FILE_ERROR = re.compile("Invalid|IO |Conversion|Error|Serial")


class _InputFile(Struct, frozen=True):
    """An input file is one that a source names, before its format is known."""

    path: str
    # How messages name it.
    title: str
    # These are empty for a remote file.
    first_bytes: bytes


def matching(pattern: str) -> list[str]:
    """Return the local files that a source names. A folder stands for the Parquet files in it."""
    path = Path(pattern).expanduser()
    try:
        if path.is_dir():
            return sorted(str(found) for found in path.rglob("*.parquet") if found.is_file())
        if path.exists():
            return [str(path)]
    except OSError:  # a query is too long to be a path
        return []
    if not glob.has_magic(pattern):
        return []
    matches = glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(each for each in matches if Path(each).is_file())


def is_parquet(pattern: str) -> bool:
    """Return whether a source has a Parquet suffix, or is a folder."""
    # Unlike pathlib, os.path does not raise for a string that cannot be a path.
    return format_of(pattern) == "parquet" or os.path.isdir(os.path.expanduser(pattern))  # noqa: PTH111, PTH112


def exists(pattern: str) -> bool:
    """Return whether a source has a known suffix and names at least one local file."""
    return format_of(pattern) is not None and bool(matching(pattern))


def read(engine: EmbeddedEngine, pattern: str, usage: Usage) -> Source:
    """Return the source for a path, a glob, a folder, a URL, a pipe, or "-" for standard input."""
    title = _PIPE_TITLE if pattern == _STDIN else title_of(pattern)
    try:
        return _read(engine, pattern, usage)
    except OSError as error:
        raise InputError(
            f"cannot read {title} or keep a copy of it ({error.strerror}); "
            "check the path, and that the folder which TMPDIR names has room"
        ) from None
    except EngineError as error:
        explained = _as_input_error(error, pattern, title)
        if explained is None:
            raise
        raise explained from None


def _as_input_error(error: EngineError, pattern: str, title: str) -> InputError | None:
    """Return what to tell the user about DuckDB's error, or None if the file is not to blame."""
    if is_url(pattern):
        return InputError(
            f"{title} could not be read; check the address and the access to it, and that "
            "DuckDB's httpfs extension is installed"
        )
    original = error if error.__cause__ is None else error.__cause__
    first_line = str(original).splitlines()[0]
    cause = re.sub(' in file ".*?"', "", first_line)[:_MAX_CAUSE_LENGTH]
    if _ENCODING_ERROR.search(cause):
        return not_utf8(title)
    is_disk_full = "space" in cause
    if is_disk_full or not _BAD_FILE_ERROR.match(cause):
        return None
    return InputError(f"{title} is truncated or not in its format ({cause}); export it again")


def _read(engine: EmbeddedEngine, pattern: str, usage: Usage) -> Source:
    by_suffix = _format_by_suffix(pattern)
    if _is_pipe(pattern):
        pattern = _copy_of_pipe(engine, pattern)
        files = [_input_file(pattern, _PIPE_TITLE)]
    else:
        files = [_input_file(path, title_of(path)) for path in _paths(engine, pattern)]

    input_format = file_formats.detect_format(files[0].first_bytes, by_suffix)
    engine.access.refuse(
        input_format.inapplicable_options, f"does not apply to {input_format.title}"
    )
    paths = [file.path for file in files]
    if input_format is file_formats.PARQUET:
        return parquet_files.read(engine, pattern, paths, usage)
    if input_format is file_formats.WORKBOOK:
        from oner_sql.sources import workbooks  # the rarer readers load late

        return workbooks.read(engine, paths, usage)
    text_files = _text_files(engine, files)
    if input_format is file_formats.ARFF:
        from oner_sql.sources import arff_files

        return arff_files.read(engine, text_files, usage)
    if input_format is file_formats.JSON:
        return json_lines.read(engine, text_files, usage)
    return delimited.read(engine, text_files, usage)


def _format_by_suffix(pattern: str) -> InputFormat | None:
    without_query = pattern.partition("?")[0] if is_url(pattern) else pattern
    name = format_of(without_query)
    if name is None:
        return None
    return file_formats.BY_TRUSTED_SUFFIX.get(name)


def _is_pipe(pattern: str) -> bool:
    if is_url(pattern):
        return False
    return pattern == _STDIN or Path(pattern[:_MAX_NAME_LENGTH]).is_fifo()


def _copy_of_pipe(engine: EmbeddedEngine, pipe: str) -> str:
    """Return the path of a file with all that a pipe gives, as a pipe can be read only once."""
    copy = scratch_file(engine)
    with copy.open("wb") as out:
        if pipe == _STDIN:
            shutil.copyfileobj(sys.stdin.buffer, out)
        else:
            with Path(pipe).open("rb") as piped:
                shutil.copyfileobj(piped, out)
    return str(copy)


def _paths(engine: EmbeddedEngine, pattern: str) -> list[str]:
    """Return the local or remote files that a pattern names, or raise if there are none."""
    if is_url(pattern) and _format_by_suffix(pattern) is not None:
        paths = [path for (path,) in engine.rows(file_scans.glob_statement(engine.writer, pattern))]
    else:
        paths = matching(pattern)
    if not paths:
        raise InputError(
            f"there is no file {location(pattern)}; check the path, or pass a database with --db, "
            "and a table or a query as the source"
        )
    return paths


def _input_file(path: str, title: str) -> _InputFile:
    if is_url(path):
        return _InputFile(path, title, first_bytes=b"")
    return _InputFile(path, title, file_formats.read_first_bytes(path, title))


def _text_files(engine: EmbeddedEngine, files: Sequence[_InputFile]) -> list[TextFile]:
    return [
        TextFile(file.title, plain_text_path(engine, file.path, file.first_bytes)) for file in files
    ]
