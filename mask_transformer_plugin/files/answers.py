"""Writing a model's answer for each record: into a copy of the input, or as JSON."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from .new_column import Value, as_json, free_name
from .records import Record, TextTable
from .writers import Destination, open_json_lines, open_writer

Answers = Sequence[tuple[Record, Any]]  # each is a dataclass with a `text`, or None
_DIGITS = 3  # of a detail


@contextmanager
def writing_answers(
    destination: Destination, table: TextTable, taken: Sequence[str]
) -> Iterator[Callable[[Answers], None]]:
    """Yield a function that writes a batch at once. `taken` are names that the new columns must avoid."""
    if destination.json:
        with open_json_lines(destination.out) as file:

            def write_objects(answers: Answers) -> None:
                file.write(
                    "".join(as_json(asdict(answer)) + "\n" for _, answer in answers if answer).encode()
                )
                file.flush()

            yield write_objects
        return

    kinds = {"": str} | {f"_{field}": kind for field, kind in destination.details}
    stem = f"{table.names[table.text_column] if table.names else ''}_{destination.suffix}".removeprefix("_")
    name = free_name(stem, [*table.names, *taken], list(kinds))
    show = destination.highlight if table.format in ("lines", "fastText", "CSV") else None

    def values_of(answer: Any) -> list[Value]:
        details = (getattr(answer, field) for field, _ in destination.details)
        rounded = (round(each, _DIGITS) if isinstance(each, float) else each for each in details)
        return [show(answer) if show else answer.text, *rounded]

    with open_writer(destination.out, table, {name + end: kind for end, kind in kinds.items()}) as writer:

        def write_rows(answers: Answers) -> None:
            for record, answer in answers:
                writer.write(record.row, values_of(answer) if answer else None)
            writer.file.flush()

        yield write_rows
