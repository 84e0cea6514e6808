"""Reading each text once, although several steps of a transfer ask about it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")


class Memo(Generic[Key, Answer]):
    def __init__(self) -> None:
        self._kept: dict[Key, Answer] | None = None

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Outside, only the repeats within one call are spared, since training may change the answers."""
        self._kept = {}
        try:
            yield
        finally:
            self._kept = None

    def answers(self, keys: Sequence[Key], compute: Callable[[list[Key]], Iterable[Answer]]) -> list[Answer]:
        known = {} if self._kept is None else self._kept
        new = [key for key in dict.fromkeys(keys) if key not in known]
        known.update(zip(new, compute(new), strict=True))
        return [known[key] for key in keys]
