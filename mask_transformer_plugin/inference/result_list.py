"""Between a caller's column of texts and its results: missing values, the index and pandas."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from numbers import Real
from typing import TYPE_CHECKING, Any

from .notebook import results_html
from .results import Result

if TYPE_CHECKING:
    import pandas


class Results(list[Result]):
    """A `Result` for each text. A notebook shows their edits."""

    def __init__(self, results: Iterable[Result] = (), index: "pandas.Index | None" = None) -> None:
        super().__init__(results)
        self._as_returned, self._index = tuple(self), index

    def to_frame(self) -> "pandas.DataFrame":
        """A column for each field, with the index of the texts if they were a Series. This needs pandas."""
        import pandas

        if (labels := self._labels()) is None:
            raise ValueError("these results did not all come from one call, so they have no index")
        columns = {each.name: [getattr(result, each.name) for result in self] for each in fields(Result)}
        return pandas.DataFrame(columns, index=labels).astype({"quality": float})

    def _repr_html_(self) -> str:
        return results_html(self, self._labels())

    def _labels(self) -> Any:
        """Each result keeps its own, even if the list has been sorted or shortened. None if it has grown."""
        places = {id(result): place for place, result in enumerate(self._as_returned)}
        if not places.keys() >= set(map(id, self)):
            return None
        found = [places[id(result)] for result in self]
        return found if self._index is None else self._index.take(found)


def results_for(texts: Iterable[str], process: Callable[[list[str]], Iterable[Result]]) -> Results:
    """`process` gets the strings. A missing value's result has that value in place of each text."""
    if isinstance(texts, str):
        raise TypeError("texts must be a list of strings, not one string; pass [text]")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # iterating would give the columns' names
        raise TypeError(
            f'texts must be one column, not a whole {type(texts).__name__}; pass one, such as table["text"]'
        )
    values: list[Any] = list(texts)
    for place, value in enumerate(values):
        if not (isinstance(value, str) or _is_missing(value)):
            raise TypeError(f"texts[{place}] must be a string; got {type(value).__name__}")
    found = iter(process([value for value in values if isinstance(value, str)]))
    pandas = sys.modules.get("pandas")  # whoever passes its objects has imported it
    return Results(
        (next(found) if isinstance(each, str) else Result(each, each, each, [], 0.0) for each in values),
        texts.index if pandas and isinstance(texts, pandas.Series) else None,
    )


def _is_missing(value: object) -> bool:
    pandas_na = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is pandas_na or (isinstance(value, Real) and value != value)
