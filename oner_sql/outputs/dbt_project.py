"""Puts a model's dbt files where a project looks for them."""

import os
import re
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from oner_sql.errors import InputError, quoted
from oner_sql.outputs.output import check_output, whole_file
from oner_sql.sql.dbt import DbtFiles

# The heading of a model or a test, and the description of a model.
_MARK = re.compile(
    rb"(-- depends_on: .*\n)?-- .*, by oner_sql\.\s"
    rb'|version: 2\s+models:\s*?(?P<entry>\n *- name: )\w+\s+description: ".*, by oner_sql\. '
)


def write(folder: str | os.PathLike[str], name: str, files: DbtFiles, replace: bool) -> list[Path]:
    """Write a model, its description and its drift test, and return their paths.

    `folder` is a project's root, or a folder inside a project, which then gets the model.
    """
    given = Path(folder).expanduser().absolute()
    root = next(
        (each for each in (given, *given.parents) if (each / "dbt_project.yml").is_file()), given
    )
    models = root / "models" if given == root else given
    texts = {
        models / f"{name}.sql": files.model,
        models / f"{name}.yml": files.description,
        root / "tests" / f"{name}_drift.sql": files.test,
    }
    objection = partial(_objection, replace)
    try:
        for path in filter(Path.is_file, texts):
            check_output(path, objection)
        for path in texts:
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write in {quoted(given, 200)} ({error.strerror}); choose another folder"
        ) from None
    with ExitStack() as drafts:  # none takes its place until all are written
        for path, text in texts.items():
            drafts.enter_context(whole_file(path, objection)).write_bytes(text.encode())
    return list(texts)


def _objection(replace: bool, earlier: Path) -> str | None:
    text = earlier.read_bytes()
    mark = _MARK.match(text)
    if mark is None:
        return "was not written by us, so even --replace keeps it; choose another --view"
    if mark["entry"] and text.count(mark["entry"]) > 1 and not replace:
        return "describes other models too; move them to another file, or pass --replace"
    return None
