"""What is to be transferred: a split's sentences, its directions and their references."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..corpus.corpus import Corpus, style_index
from ..corpus.directions import Direction, number_directions
from ..errors import InputError
from ..files.input_file import read_lines
from .splits import CorpusSpec, read_corpus_lines, read_splits

_LINE_BREAK = re.compile(r"[\r\n]\s*")


def direction_name(direction: Direction) -> str:
    return f"{direction.source}->{direction.target}"


def list_numbers(numbers: Iterable[int], most: int = 5) -> str:
    names = [str(number) for number in numbers]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def one_line(text: str) -> str:
    """A table's cell may have several lines, but files of outputs have one for each text."""
    return " ".join(part.strip() for part in _LINE_BREAK.split(text.strip()))


@dataclass(frozen=True)
class Benchmark:
    spec: CorpusSpec
    split: str
    corpus: Corpus
    drawn: bool  # whether a seed chose the split's rows
    all_directions: list[Direction]
    directions: list[Direction]  # those that were asked for

    @classmethod
    def load(
        cls,
        data: Path | CorpusSpec,
        split: str | None = None,
        *,
        sources: Sequence[str] = (),
        targets: Sequence[str] = (),
        needs_train: bool = True,
    ) -> "Benchmark":
        spec = data if isinstance(data, CorpusSpec) else CorpusSpec([str(data)])
        splits = read_splits(spec, split, targets, needs_train=needs_train)
        corpus, split = splits.corpus, splits.split
        for style in (*sources, *targets):
            style_index(corpus.styles, style)
        counts = {style: len(sentences) for style, sentences in corpus.splits[split].items()}
        every = number_directions(corpus.styles, counts)
        chosen = [
            direction
            for direction in every
            if direction.source in (sources or corpus.styles)
            and direction.target in (targets or corpus.styles)
        ]
        if not chosen:
            names = ", ".join(map(direction_name, every))
            raise InputError(f"--from and --to leave no direction; the {split} split has {names}")
        return cls(spec, split, corpus, splits.drawn, every, chosen)

    def texts(self, direction: Direction) -> list[str]:
        """The sources as they were written, with any line breaks."""
        return self.corpus.splits[self.split][direction.source]

    def sources(self, direction: Direction) -> list[str]:
        """The sources, each on one line."""
        return self._lines[direction.source]

    @cached_property
    def _lines(self) -> dict[str, list[str]]:
        return {style: list(map(one_line, texts)) for style, texts in self.corpus.splits[self.split].items()}

    def output_names(self, direction: Direction) -> list[str]:
        """The names that a direction's file may have in an OUTPUTS folder, the usual one first."""
        stem = f"{self.split}.{direction.source}"
        explicit = f"{stem}.to-{direction.target}.txt"
        return [f"{stem}.txt", explicit] if len(self.corpus.styles) == 2 else [explicit]

    def held_out(self) -> dict[str, list[str]]:
        """Real sentences by style: this split's, and the other held-out split's for styles that it lacks."""
        other = self.corpus.splits.get("valid" if self.split == "test" else "test", {})
        return dict(sorted({**other, **self.corpus.splits[self.split]}.items()))

    def reference_paths(self, direction: Direction) -> list[tuple[int, Path]]:
        """Each reference file with its number, `ref0` first."""
        ending = rf"(?:\.to-{re.escape(direction.target)})" + "?" * (len(self.corpus.styles) == 2)
        pattern = re.compile(rf"{self.split}\.{re.escape(direction.source)}\.ref(\d+){ending}\.txt")
        paths = self.spec.folder.iterdir() if self.spec.folder else ()
        return sorted((int(match[1]), path) for path in paths if (match := pattern.fullmatch(path.name)))

    def references(self, direction: Direction) -> list[list[str]]:
        """One list of sentences for each reference file, `ref0` first."""
        return [self.read_reference(path, direction) for _, path in self.reference_paths(direction)]

    def read_reference(self, path: Path, direction: Direction) -> list[str]:
        lines = self.read_aligned(path, direction)
        if blank := [number for number, line in lines.items() if not line]:
            raise InputError(f"{path}, line {list_numbers(blank)}: the reference is empty")
        return list(lines.values())

    def read_aligned(self, path: Path, direction: Direction) -> dict[int, str]:
        """Read one line for each source sentence, by line number.

        Where the source file has blank lines, `path` may keep their places or leave all of them out.
        """
        lines = [line.strip() for line in read_lines(path)]
        origin, source_lines = self._source_file(direction)
        places = [index for index, line in enumerate(source_lines) if line.strip()]
        filled = [index for index, line in enumerate(lines) if line]
        used = filled[-1] + 1 if filled else 0  # blank lines at the end may be an editor's
        fits_places = places[-1] < len(lines) and used <= len(source_lines)
        if not (fits_places and (used > len(places) or set(filled) <= set(places))):
            if not used <= len(places) <= len(lines):
                raise InputError(
                    f"{path} has {len(lines)} lines, but {origin} has "
                    f"{len(places)} sentences; there must be one line for each"
                )
            places = list(range(len(places)))
        return {index + 1: lines[index] for index in places}

    def _source_file(self, direction: Direction) -> tuple[str, list[str]]:
        """Its name and its lines, blank ones too. Held-out rows have no file, and stand for one."""
        sources, name = self.sources(direction), f"{self.split}.{direction.source}.txt"
        for path in (self.spec.folder / name, self.spec.folder / f"{name}.gz") if self.spec.folder else ():
            if path.exists():
                lines = read_corpus_lines(path, self.spec.options.encoding)
                return str(path), lines if sum(map(bool, lines)) == len(sources) else sources
        return f"{direction.source} in the {self.split} split of {self.spec}", ["-"] * len(sources)
