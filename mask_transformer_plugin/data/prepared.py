"""Reading a prepared folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.storage import FolderFormat
from ..masking.settings import MaskerSettings
from .indexed import IndexedSplit
from .preprocessor import DICTIONARY_FILE, Preprocessor, load_analyser, load_subwords

PREPARED_FORMAT = FolderFormat("prepared folder", "prepared.json", version=1, editable=(DICTIONARY_FILE,))


class PreparedFolder:
    def __init__(self, path: Path, mask_share: float | None = None) -> None:
        """`mask_share` takes the place of the one that the folder was prepared with."""
        self.path, self.mask_share = path, mask_share
        self.manifest = PREPARED_FORMAT.read(path)
        if mask_share is not None:
            self.manifest["masker"]["mask_share"] = mask_share
        self.styles: list[str] = self.manifest["styles"]
        self.splits: list[str] = list(self.manifest["sentences"])

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return load_analyser(self.path, self.manifest).with_subwords(load_subwords(self.path))

    def masked_as_in(self, task_state: dict[str, Any]) -> "PreparedFolder":
        """This folder with a checkpoint's mask share, unless it was opened with one of its own."""
        share = task_state.get("mask_share")
        return PreparedFolder(self.path, share) if share is not None and self.mask_share is None else self

    def counts(self, split: str) -> list[int]:
        """The number of sentences of each style."""
        if split not in self.splits:
            raise InputError(f"{self.path} has no {split} split; it has {', '.join(self.splits)}")
        return [self.manifest["sentences"][split].get(style, 0) for style in self.styles]

    def split(self, split: str) -> IndexedSplit:
        masking = None if self.mask_share is None else MaskerSettings(**self.manifest["masker"])
        return IndexedSplit(self.path, split, self.counts(split), masking)
