"""ClickHouse, through a clickhouse-connect client.

Its DB-API layer rewrites `%%`, holds a whole result in memory, and cannot cancel a query.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from oner_sql.engines.base import Engine, Row
from oner_sql.engines.kinds import column_of
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column
from oner_sql.sql.dialects import Dialect
from oner_sql.sql.relations import Scan


class ClickHouseEngine(Engine):
    def __init__(self, client: Any, dialect: Dialect, access: Access) -> None:
        super().__init__(dialect, access)
        self.client = client
        # The client would add this limit to our statements, and drop rows without a word.
        self.resources.callback(setattr, client, "query_limit", client.query_limit)
        client.query_limit = 0

    @contextmanager
    def _named_query(self) -> Iterator[dict[str, str]]:
        """Yield the settings that give a query a name, by which it can be stopped."""
        name = str(uuid.uuid4())
        try:
            yield {"query_id": name}
        except (KeyboardInterrupt, SystemExit):
            kill = self.writer.render("engines/clickhouse_kill", id=self.writer.string(name))
            with suppress(Exception):  # in another session, as the query holds this one
                self.client.command(kill, settings={"session_id": name})
            raise

    def _batches(self, sql: str, streaming: bool) -> Iterator[Sequence[Row]]:
        with self._named_query() as settings:
            if not streaming:
                yield list(map(tuple, self.client.query(sql, settings=settings).result_rows))
                return
            with self.client.query_row_block_stream(sql, settings=settings) as blocks:
                for block in blocks:
                    yield list(map(tuple, block))

    def _describe(self, sql: str, scan: Scan) -> list[Column]:
        result = self.client.query(sql)
        described = zip(result.column_names, result.column_types, strict=True)
        return [column_of(self.dialect, name, each.name) for name, each in described]
