"""Rows of a Parquet file. Nested fields are joined by dots, as in JSON."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .input_file import InputFile, check_size
from .rows import Nested, Row, reading


class ParquetRows:
    def __init__(self, file: InputFile) -> None:
        try:
            import pyarrow.parquet
        except ImportError as error:
            raise InputError(
                f"{file.name} is a Parquet file, which needs pyarrow; install it with: pip install pyarrow "
                "(the package's `parquet` extra)"
            ) from error
        self._input, self._arrow = file, pyarrow
        with reading(file.name, "a Parquet file"):
            self.file = pyarrow.parquet.ParquetFile(file.whole(), pre_buffer=False)
            self.names: list[str] = self._flat(self.file.schema_arrow.empty_table()).column_names

    def batches(self) -> Iterator[Any]:
        """The rows as they are stored, in small tables."""
        for batch in self.file.iter_batches(batch_size=1024, use_threads=False):
            yield self._arrow.Table.from_batches([batch])

    def rows(self) -> Iterator[Row]:
        number = size = 0
        with reading(self._input.name, "a Parquet file"):
            for batch in self.batches():
                for cells in zip(*map(self._cells, self._flat(batch).columns), strict=True):
                    number, size = number + 1, size + sum(map(len, cells))
                    if not self._input.streamed:
                        check_size(self._input.name, size, self.file.metadata.num_rows)
                    yield Row(number, list(cells))

    def _flat(self, table: Any) -> Any:
        return (
            self._flat(table.flatten())
            if any(map(self._arrow.types.is_struct, table.schema.types))
            else table
        )

    def _cells(self, column: Any) -> list[str]:
        try:
            return [cell or "" for cell in column.cast(self._arrow.large_string()).to_pylist()]
        except self._arrow.ArrowException:  # lists, or bytes such as a picture's
            return [Nested()] * len(column)
