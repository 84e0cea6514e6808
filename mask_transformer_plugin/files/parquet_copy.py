"""Writing a Parquet file again with new columns and rows. Its own columns keep their types and values."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from ..errors import InputError
from .new_column import Columns, TableWriter, Value
from .records import TextTable
from .rows import Row

_TYPES = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
_GROUP_BYTES = 64 << 20


class ParquetWriter(TableWriter):
    def __init__(self, file: IO[bytes], table: TextTable, columns: Columns) -> None:
        super().__init__(file, table, columns)
        self._schema = table.parquet.file.schema_arrow
        for name, kind in columns.items():
            self._schema = self._schema.append(pyarrow.field(name, _TYPES[kind]))
        self._values: list[Sequence[Value]] = []
        self._copies: list[tuple[int, Mapping[int, str], Sequence[Value]]] = []

    def write(self, row: Row, values: Sequence[Value] | None = None) -> None:
        self._values.append(values or [None] * len(self.columns))

    def append(self, row: Row, changes: Mapping[int, str], values: Sequence[Value]) -> None:
        self._copies.append((row.number - 1, changes, values))

    def finish(self) -> None:
        with pyarrow.parquet.ParquetWriter(self.file, self._schema) as writer:
            group, done, size = [], 0, 0
            for batch in self.table.parquet.batches():
                group.append(self._with_values(batch, self._values[done : done + len(batch)]))
                done, size = done + len(batch), size + batch.nbytes
                if size >= _GROUP_BYTES or done == len(self._values):
                    writer.write_table(pyarrow.concat_tables(group))
                    group, size = [], 0
            if self._copies:
                indices, changes, values = zip(*self._copies, strict=True)
                whole = self.table.parquet.file.read(use_threads=False)
                # `take` lacks some types, such as string views.
                copies = pyarrow.concat_tables(whole.slice(at, 1) for at in indices).combine_chunks()
                for column in {column for each in changes for column in each}:
                    copies = self._changed(copies, column, [each.get(column) for each in changes])
                writer.write_table(self._with_values(copies, values))

    def _with_values(self, rows: Any, values: Sequence[Sequence[Value]]) -> Any:
        new = [
            pyarrow.array([each[at] for each in values], _TYPES[kind])
            for at, kind in enumerate(self.columns.values())
        ]
        return pyarrow.Table.from_arrays([*rows.columns, *new], schema=self._schema)

    def _changed(self, rows: Any, column: int, cells: Sequence[str | None]) -> Any:
        name = self.table.names[column]
        if (at := rows.schema.get_field_index(name)) < 0:
            raise InputError(f"{self.table.name}: cannot change the nested field {name!r}; make it a column")
        old = rows.column(at).cast(pyarrow.large_string()).to_pylist()
        new = pyarrow.array([kept if cell is None else cell for kept, cell in zip(old, cells, strict=True)])
        field = rows.schema.field(at)
        try:
            plain = new.cast(getattr(field.type, "value_type", field.type))  # a category's, if it is one
            return rows.set_column(at, field, plain.cast(field.type))
        except pyarrow.ArrowException as error:
            raise InputError(
                f"{self.table.name}: a new cell does not fit the column {name!r}: {error}"
            ) from error
