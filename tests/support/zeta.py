"""BigQuery's SQL, executed by ZetaSQL's reference evaluator behind BigQuery's own client.

Rows travel as plain protocol buffers. The package's own classes convert each value slowly.
"""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from google.protobuf.timestamp_pb2 import Timestamp
from zetasql import types
from zetasql.api import CatalogBuilder, TableBuilder
from zetasql.core import ZetaSqlLocalService
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as messages

from tests.support import bigquery
from tests.support.warehouses import Warehouse, as_arrow

_KINDS = {
    **dict.fromkeys(("int", "bigint"), "INT64"),
    **dict.fromkeys(("float", "double"), "DOUBLE"),
    **dict.fromkeys(("text", "nocase"), "STRING"),
    "decimal": "BIGNUMERIC",
    "bool": "BOOL",
    "date": "DATE",
    "timestamp": "DATETIME",
    "timestamptz": "TIMESTAMP",
    "time": "TIME",
}
_BIGQUERY_NAMES = {"INT64": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN"}
_SCALES = {"NUMERIC": 9, "BIGNUMERIC": 38}
_EPOCH = date(1970, 1, 1)
_DATETIME_SHIFTS = (26, 22, 17, 12, 6, 0)


def _encode(value, kind):
    """Return the fields of a value's message."""
    if value is None:
        return {}
    if kind == "DATE":
        value = (value - _EPOCH).days
    elif kind == "BIGNUMERIC":
        value = int(Fraction(value) * 10**38).to_bytes(32, "little", signed=True)
    elif kind == "DATETIME":
        packed = sum(
            part << shift for part, shift in zip(value.timetuple(), _DATETIME_SHIFTS, strict=False)
        )
        value = {"bit_field_datetime_seconds": packed, "nanos": value.microsecond * 1000}
    elif kind == "TIME":
        value = (
            value.hour << 12 | value.minute << 6 | value.second
        ) << 30 | value.microsecond * 1000
    elif kind == "TIMESTAMP":
        moment, value = value, Timestamp()
        value.FromDatetime(moment)
    return {f"{kind.lower()}_value": value}


def _decode(cell, kind):
    field = f"{kind.lower()}_value"
    if not cell.HasField(field):
        return None
    value = getattr(cell, field)
    if kind == "DATE":
        return _EPOCH + timedelta(days=value)
    if kind in _SCALES:
        return Decimal(f"{int.from_bytes(value, 'little', signed=True)}e-{_SCALES[kind]}")
    if kind == "DATETIME":
        rest, parts = value.bit_field_datetime_seconds, []
        for shift in _DATETIME_SHIFTS:
            part, rest = divmod(rest, 1 << shift)
            parts.append(part)
        return datetime(*parts, value.nanos // 1000)
    return value.ToDatetime(UTC) if kind == "TIMESTAMP" else value


def _bigquery_name(column_type):
    if column_type.HasField("array_type"):
        return f"ARRAY OF {_bigquery_name(column_type.array_type.element_type)}"
    return _BIGQUERY_NAMES.get(_kind(column_type), _kind(column_type))


def _kind(column_type):
    return types.TypeKind(column_type.type_kind).name.removeprefix("TYPE_")


class ZetaSQL(Warehouse):
    dialect = "bigquery"
    has_views = False

    def start(self):
        self.tables, self.zone = {}, "UTC"
        self.evaluator = ZetaSqlLocalService.get_instance().wasm_client
        self.language = types.LanguageOptions.maximum_features()
        self.language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        # The tables in the catalogue that was last registered, and its number.
        self.registered_tables = self.catalog_id = None
        return bigquery.client_of(bigquery.Service(self.answer))

    def run(self, sql):
        return self.answer(sql)[1]

    def answer(self, sql):
        """A query's columns, with their types, and its rows."""
        names = set(re.findall(r"table_\d+", sql)) & self.tables.keys()
        if names != self.registered_tables:
            self._register(names)
        options = types.AnalyzerOptions(language_options=self.language, default_timezone=self.zone)
        request = messages.EvaluateQueryRequest(
            sql=sql, options=options.to_proto(), registered_catalog_id=self.catalog_id
        )
        response = self._call("EvaluateQuery", request, messages.EvaluateQueryResponse)
        kinds = [_kind(each.type) for each in response.prepared.columns]
        columns = [(each.name, _bigquery_name(each.type)) for each in response.prepared.columns]
        rows = response.content.table_data.row
        return columns, [tuple(map(_decode, row.cell, kinds)) for row in rows]

    def _register(self, names):
        """Make a catalogue of these tables, which takes longer than most queries of them."""
        catalog = CatalogBuilder("project").with_builtin_functions(
            types.ZetaSQLBuiltinFunctionOptions(language_options=self.language)
        )
        contents = {}
        for name in names:
            table, contents[name] = self.tables[name]
            catalog.add_table(table)
        request = messages.RegisterCatalogRequest(
            simple_catalog=catalog.build().to_proto(), table_content=contents
        )
        registered = self._call("RegisterCatalog", request, messages.RegisterResponse)
        if self.catalog_id is not None:
            self._call(
                "UnregisterCatalog", messages.UnregisterRequest(registered_id=self.catalog_id)
            )
        self.registered_tables, self.catalog_id = names, registered.registered_id

    def _call(self, method, *arguments):
        return self.evaluator.call_grpc_func(f"ZetaSqlLocalService_{method}", *arguments)

    def create(self, name, columns, column_types):
        table, kinds = TableBuilder(name), [_KINDS[each] for each in column_types.values()]
        for column, kind in zip(columns, kinds, strict=True):
            table.add_column(column, types.TypeKind[f"TYPE_{kind}"])
        stored = zip(*as_arrow(columns, column_types).to_pydict().values(), strict=True)
        rows = [{"cell": list(map(_encode, row, kinds))} for row in stored]
        self.tables[name] = (table.build(), messages.TableContent(table_data={"row": rows}))
        self.registered_tables = None

    def set_time_zone(self, hours):
        self.zone = f"Etc/GMT{-hours:+d}"
