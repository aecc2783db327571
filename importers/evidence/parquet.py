"""Reads Parquet. It has no lines, so a row's number, from 1, stands for its line."""

from collections.abc import Collection, Sequence

import duckdb

from epistemic.importers.evidence.cell_types import TypedColumn
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.row_places import Place
from epistemic.importers.evidence.table import SAMPLE_ROWS, Table, select_cells


class ParquetTable(Table):
    suffix = ".parquet"

    def __init__(self, database: DuckDB, file: str, path: str) -> None:
        super().__init__(database, file, path)
        self._source = f"read_parquet({database.path(path)}, hive_partitioning = false)"
        self._access: dict[str, str] = {}
        try:
            # The schema has the names as written; DuckDB renames those that differ only in case.
            schema = database.rows(f"SELECT name, num_children FROM parquet_schema({database.path(path)})")
            types = database.types(f"SELECT * FROM {self._source}")
        except duckdb.Error as error:
            raise self.fault(str(error)) from None
        names, within = [], 0
        for name, children in schema[1:]:
            if within == 0:
                names.append(name)
            within = max(within - 1, 0) + (children or 0)
        for position, (name, type) in enumerate(zip(names, types, strict=True), 1):
            self._add_column(name, f"#{position}", type)

    def _add_column(self, name: str, access: str, type: duckdb.sqltypes.DuckDBPyType) -> None:
        self.columns.append(name)
        self._access[name] = f"CAST({access} AS VARCHAR)"
        if type.id == "varchar":
            self.textual.add(name)
        elif type.id in ("struct", "list", "map", "array", "blob"):
            self.nested.add(name)
        for field, inner in type.children if type.id == "struct" else ():
            if isinstance(inner, duckdb.sqltypes.DuckDBPyType):
                self._add_column(
                    f"{name}.{field}", f"struct_extract({access}, {self.database.text(field)})", inner
                )

    def cells(self, wanted: Sequence[TypedColumn]) -> str:
        cells = (self._access[self.column(each.column)] for each in wanted)
        return f"{select_cells(cells)} FROM {self._source}"

    def places(self, rows: Collection[int]) -> dict[int, Place]:
        return {row: Place(self.file, row + 1) for row in rows}

    def first_values(self, column: str) -> list[str]:
        cell = self._access[column]
        try:
            rows = self.database.rows(
                f"SELECT {cell} FROM {self._source} WHERE {cell} NOT NULL LIMIT {SAMPLE_ROWS}"
            )
        except duckdb.Error as error:
            raise self.fault(str(error)) from None
        return [value for (value,) in rows]
