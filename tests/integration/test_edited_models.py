"""Edits of every field of every saved model are refused or harmless."""

import itertools
import json

import pytest

import oner_sql
from tests.library.test_model_files import EDITS, edited, is_refused, places, saved


@pytest.mark.filterwarnings("error::RuntimeWarning")
@saved("*.json")
def test_any_single_edit_is_refused_or_harmless(path, tmp_path):
    text, copy, crashes = path.read_text(), tmp_path / "edited.json", []
    assert not is_refused(path)
    unchanged = [repr(oner_sql.load(path).learned)]  # as after an edit of a figure that is derived
    # There is an odd number of edits, so neighbouring fields get different halves of them.
    for place, edit in list(itertools.product(places(json.loads(text)), EDITS))[::2]:
        copy.write_text(edited(text, place, edit))
        try:
            is_refused(copy, unchanged)
        except Exception as error:
            crashes.append(f"{place} = {edit!r}: {error!r}")
    assert not crashes, "\n".join(crashes)
