"""This module provides text files as plain local UTF-8, which both Python and DuckDB can read."""

import codecs
import csv
import gzip
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from msgspec import Struct

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, quoted
from oner_sql.sql import file_scans

# A message shows up to this many characters of a path.
MAX_PATH_SHOWN = 200
_GZIP_MAGIC = b"\x1f\x8b"


class TextFile(Struct, frozen=True):
    """A text file is a local, uncompressed UTF-8 file: the user's own, or a copy of it."""

    # How messages name it.
    title: str
    path: Path
    # The delimiter is known only if `write_csv_copy` wrote the file.
    delimiter: str | None = None

    def __str__(self) -> str:
        return self.title

    @property
    def is_csv_copy(self) -> bool:
        return self.delimiter is not None

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Open the file, and turn any error in decoding it into advice on its encoding."""
        try:
            with self.path.open(encoding="utf-8-sig", newline="") as text:
                yield text
        except UnicodeError:
            raise not_utf8(self.title) from None


def not_utf8(what: str) -> InputError:
    """Return the error for a file or a line that is in another encoding."""
    return InputError(
        f"{what} is not UTF-8; name its encoding, such as utf-16 or, as is usual from Windows: "
        "--encoding cp1252"
    )


def is_url(path: str) -> bool:
    return "://" in path


def title_of(path: str) -> str:
    """Return how messages name a file. They never show a URL, as any part may be a secret."""
    if is_url(path):
        return "the file at that URL"
    return quoted(path, MAX_PATH_SHOWN)


def scratch_file(engine: EmbeddedEngine) -> Path:
    """Return a new path in the folder that is removed when the engine closes."""
    return engine.scratch / uuid.uuid4().hex


def write_csv_copy(
    engine: EmbeddedEngine, title: str, rows: Iterable[Iterable[str | None]]
) -> TextFile:
    """Return a plain CSV file of rows that Python read, for DuckDB to read in turn."""
    copy = scratch_file(engine)
    with copy.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(rows)
    return TextFile(title, copy, delimiter=",")


def plain_text_path(engine: EmbeddedEngine, path: str, first_bytes: bytes) -> Path:
    """Return the path of a file as local, uncompressed UTF-8, which may be that of a copy.

    Python decodes, as DuckDB knows few encodings without a download. DuckDB fetches and unpacks
    Zstandard, which Python lacks.
    """
    title = title_of(path)
    if is_url(path) or path.lower().endswith(".zst"):
        unpacked = str(scratch_file(engine))
        engine.rows(file_scans.unpack_statement(engine.writer, path, unpacked))
        path = unpacked
    if engine.access.encoding is None and not first_bytes.startswith(
        (_GZIP_MAGIC, codecs.BOM_UTF8)
    ):
        return Path(path)
    return _decoded_copy(engine, path, first_bytes, title)


def _decoded_copy(engine: EmbeddedEngine, path: str, first_bytes: bytes, title: str) -> Path:
    """Return a UTF-8 copy of a local file, without gzip or a byte order mark."""
    given = engine.access.encoding
    encoding = given if given else "utf-8"
    open_file = gzip.open if first_bytes.startswith(_GZIP_MAGIC) else open
    copy = scratch_file(engine)
    try:
        with (
            open_file(path, "rt", encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            out.write(text.read(1).lstrip("\N{BYTE ORDER MARK}"))
            shutil.copyfileobj(text, out)
    except LookupError:
        raise InputError(
            f"there is no encoding {quoted(given)}; try cp1252, latin-1 or utf-16"
        ) from None
    except UnicodeError as error:
        if given is None:
            raise not_utf8(title) from None
        raise InputError(f"{title} is not {given} ({error}); try another --encoding") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{title} is truncated or damaged ({error}); export it again") from None
    return copy
