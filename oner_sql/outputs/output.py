"""Files are written whole or not at all, and never over an input."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from oner_sql.errors import InputError, quoted
from oner_sql.outputs.inputs import input_files
from oner_sql.outputs.output_kinds import BINNING, MODEL, PLOT, PLOT_MARK, REPORT, OutputKind
from oner_sql.signals import unwinding_on_termination

__all__ = [
    "BINNING",
    "MODEL",
    "PLOT",
    "PLOT_MARK",
    "REPORT",
    "FilePath",
    "Objection",
    "OutputKind",
    "check_not_input",
    "check_output",
    "check_place",
    "input_files",
    "whole_file",
    "write_text",
]

FilePath: TypeAlias = str | os.PathLike[str]
# Given the file that is there, it says why that must stay and what to do, or returns None.
Objection: TypeAlias = Callable[[Path], str | None]

_IS_WINDOWS = os.name == "nt"
# A database reads these as its own, though they are often empty or absent.
_JOURNAL = re.compile(r"(.+)(\.wal|-wal|-shm|-journal)", re.DOTALL)


def check_place(path: FilePath, inputs: Iterable[Path] = ()) -> Path:
    """Refuse a place where no file of any kind could or may be written."""
    if "://" in str(path):
        raise InputError("the output cannot be a URL; give the name of a local file")
    output = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for an unknown user)
    named = f"the output {quoted(output, 200)}"
    with _writing(output):
        if output.is_dir():
            raise InputError(f"{named} is a folder; give a file name")
        if not output.parent.is_dir():
            raise InputError(
                f"there is no folder {quoted(output.parent, 200)} for the output; create it"
            )
        if (journal := _JOURNAL.fullmatch(os.path.realpath(output))) and Path(journal[1]).is_file():
            raise InputError(f"{named} is named as a database's journal; choose another name")
        if output.exists() and not _is_stream(output):
            check_not_input(output, inputs)
            if not output.is_file():
                raise InputError(f"{named} is not a file; choose another name")
    return output


def check_output(path: FilePath, objection: Objection, inputs: Iterable[Path] = ()) -> Path:
    """Refuse, before any work is done, an output that could not or must not be written."""
    output = check_place(path, inputs)
    with _writing(output):
        if output.is_file() and output.stat().st_size and (reason := objection(output)):
            raise InputError(f"the output {quoted(output, 200)} {reason}")
    return output


def check_not_input(path: FilePath, inputs: Iterable[Path]) -> None:
    exists = os.path.exists  # unlike Path's, it does not raise for a name that is too long
    if exists(path) and any(exists(each) and each.samefile(path) for each in inputs):
        raise InputError(f"the output {quoted(path, 200)} is also an input; choose another name")


@contextmanager
def whole_file(path: FilePath, objection: Objection, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    checked = _version(path)
    output = check_output(path, objection, inputs)
    is_stream = _is_stream(output)
    place = Path(os.path.realpath(output))
    parent = Path(tempfile.gettempdir()) if is_stream else place.parent
    with unwinding_on_termination(), _writing(output), _draft_folder(parent) as folder:
        draft = folder / output.name
        yield draft
        if is_stream:
            with draft.open("rb") as written, output.open("wb") as stream:
                shutil.copyfileobj(written, stream)
            return
        if _version(path) != checked:  # another program wrote it meanwhile
            check_output(output, objection)
        if place.exists():
            shutil.copymode(place, draft)
        draft.replace(place)


def _version(path: FilePath) -> tuple[int, int, int] | None:
    try:
        status = Path(os.path.expanduser(path)).stat()  # noqa: PTH111
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a folder for drafts. On Windows, tempfile's would leave them with owner-only rights."""
    folder = parent / f".oner_sql_{uuid.uuid4().hex[:12]}"
    try:
        folder.mkdir(mode=0o777 if _IS_WINDOWS else 0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_text(path: FilePath, text: str, kind: OutputKind, inputs: Iterable[Path] = ()) -> None:
    with whole_file(path, kind, inputs) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _is_stream(output: Path) -> bool:
    """Return whether the output is a pipe or a terminal, which is written to and not replaced."""
    return output.is_fifo() or output.is_char_device()


@contextmanager
def _writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {quoted(output, 200)} ({error.strerror}); choose another place"
        ) from None
