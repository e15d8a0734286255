"""Rows go to one place: a table, a view, a file or a frame."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from oner_sql.errors import InputError
from oner_sql.outputs.inputs import files_read
from oner_sql.outputs.output import FilePath
from oner_sql.outputs.selection import RowJob


@dataclass(frozen=True)
class Destination:
    path: FilePath | None
    table: str | None
    view: str | None
    replace: bool

    def __post_init__(self) -> None:
        places = sum(each is not None for each in (self.path, self.table, self.view))
        if places > 1:
            raise InputError("scores go to one place; give a file, a table or a view")
        if self.replace and not places:
            raise InputError("replace is for a file, a table or a view; name one, or drop it")


def write_rows(job: RowJob, to: Destination, inputs: Sequence[Path]) -> Any:
    """Write the job's rows, or return them as a frame. `inputs` are not to be overwritten."""
    # These load late, as most commands write no rows.
    from oner_sql.outputs.to_database import to_database
    from oner_sql.outputs.to_file import to_file
    from oner_sql.outputs.to_frame import to_frame

    name = to.view if to.table is None else to.table
    frame = None
    if name is not None:
        notes = to_database(job, name, to.view is not None, to.replace)
    elif to.path is not None:
        read = chain(inputs, files_read(job.source, job.access, job.where))
        notes = to_file(job, to.path, to.replace, read)
    else:
        frame, notes = to_frame(job)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return frame
