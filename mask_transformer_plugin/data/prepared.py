"""Reading a prepared folder."""

from functools import cached_property
from pathlib import Path

from ..errors import InputError
from ..storage import FolderFormat
from .indexed import IndexedSplit
from .preprocessor import DICTIONARY_FILE, Preprocessor

PREPARED_FORMAT = FolderFormat("prepared folder", "prepared.json", version=1, editable=(DICTIONARY_FILE,))


class PreparedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = PREPARED_FORMAT.read(path)
        self.styles: list[str] = self.manifest["styles"]

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor.load(self.path, self.manifest)

    def counts(self, split: str) -> list[int]:
        """The number of sentences of each style."""
        splits = self.manifest["sentences"]
        if split not in splits:
            raise InputError(f"{self.path} has no {split} split; it has {', '.join(splits)}")
        return [splits[split].get(style, 0) for style in self.styles]

    def split(self, split: str) -> IndexedSplit:
        return IndexedSplit(self.path, split, self.counts(split))
