"""What a table or a view must be like for new rows to take its place."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from oner_sql.engines import catalogue
from oner_sql.engines.base import Engine
from oner_sql.engines.catalogue import Attachment, Entry
from oner_sql.errors import InputError, quoted
from oner_sql.outputs import lost_columns
from oner_sql.sources.source import Source
from oner_sql.sql.relations import Name, describe_statement, dotted

_WAY_OUT = "choose another name, or drop it first"


class Replacement(Struct, frozen=True):
    """A table or a view that may be refilled. Whether it may be dropped is another question."""

    engine: Engine
    name: Name
    policies: Sequence[Attachment]

    def refuse_known_policies(self) -> None:
        """Refuse to make it anew if it has a policy."""
        if self.policies:
            raise InputError(
                f"{_shown(self.name)} has {self.policies[0].words}, which would be lost in making "
                f"it anew; {_WAY_OUT}"
            )

    def refuse_possible_policies(self) -> None:
        """Refuse to drop it if it has a policy, or may have one."""
        self.refuse_known_policies()
        if self.engine.dialect.hides_policies:
            raise InputError(
                f"{_shown(self.name)} needs other columns or types, and making it anew would drop "
                f"any policy that it has, which {self.engine.dialect.title} does not show; "
                f"{_WAY_OUT}"
            )


def replacement(found: Source, name: Name, is_view: bool, new: Sequence[str]) -> Replacement | None:
    """Return what has that name, or None. Refuse it if replacing it would lose anything."""
    engine, shown = found.engine, _shown(name)
    earlier = catalogue.look_up(engine, name)
    if earlier is None:
        return None
    reach = catalogue.reached(engine, describe_statement(engine.writer, found.scan))
    if _is_among(engine, reach.names, name, earlier):
        raise InputError(
            f"{shown} is what is being scored, or is read by it; choose another name for the scores"
        )
    if earlier.is_view not in (None, is_view):
        kind, other = ("view", "table") if earlier.is_view else ("table", "view")
        raise InputError(f"{shown} is a {kind}, and a {other} replaces only a {other}; {_WAY_OUT}")
    if earlier.columns is None:
        raise InputError(f"{shown} cannot be read, so its columns are not known; {_WAY_OUT}")
    if losses := lost_columns.objection([column.name for column in earlier.columns], new, "drop"):
        raise InputError(f"{shown} {losses}")
    own = {column.name.casefold() for column in found.columns}
    if not reach.is_complete and all(c.name.casefold() in own for c in earlier.columns):
        raise InputError(
            f"{shown} has only the source's columns, and may be what the source reads, through "
            f"SQL that cannot be followed; {_WAY_OUT}"
        )
    attached = catalogue.attachments(engine, name)
    if ties := [each.words for each in attached if not each.is_policy]:
        raise InputError(
            f"{shown} has {ties[0]}, so replacing it could change more than its own rows; "
            "choose another name"
        )
    return Replacement(engine, name, attached)


def _is_among(engine: Engine, names: Collection[Name], output: Name, earlier: Entry) -> bool:
    for name in names:
        if name[-1].name.casefold() == output[-1].name.casefold():
            # Qualifiers have many spellings. Only other columns prove that it is another table.
            namesake = catalogue.look_up(engine, name)
            if namesake is None or namesake.columns in (None, earlier.columns):
                return True
    return False


def _shown(name: Name) -> str:
    return quoted(dotted(name))
