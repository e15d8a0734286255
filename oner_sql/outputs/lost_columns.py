"""The rule for replacing rows: each column of the earlier output must be among the new ones."""

from collections import Counter
from collections.abc import Sequence

from oner_sql.errors import quoted

_NAMES_SHOWN = 12


def objection(earlier: Sequence[str], new: Sequence[str], remove: str) -> str | None:
    """Name the columns that would go, if any would. `remove` is the verb for removing them."""
    # One new column stands for one old, as a file may have both note and Note.
    available, lost = Counter(name.casefold() for name in new), []
    for name in sorted(earlier, key=lambda name: name not in new):
        available[name.casefold()] -= 1
        if available[name.casefold()] < 0:
            lost.append(name)
    if not lost:
        return None
    shown = [quoted(name) for name in lost if name]
    if unnamed := lost.count(""):
        shown.insert(0, f"{'one' if unnamed == 1 else unnamed} with no name")
    more = f" and {len(shown) - _NAMES_SHOWN:,} more" if len(shown) > _NAMES_SHOWN else ""
    return (
        f"has columns that would be lost: {', '.join(shown[:_NAMES_SHOWN])}{more}; "
        f"choose another name, or {remove} it first"
    )
