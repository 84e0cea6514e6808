"""What is to be transferred: a split's sentences, its directions and their references."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..text.corpus import Corpus, read_corpus, style_index
from ..text.directions import Direction, number_directions
from ..text.lines import read_lines

_HELD_OUT_FILE = re.compile(r"(valid|test)\.([^.]+)\.txt(?:\.gz)?")
_REFERENCE_TARGET = re.compile(r"(?:valid|test)\.[^.]+\.ref\d+\.to-([^.]+)\.txt")


def direction_name(direction: Direction) -> str:
    return f"{direction.source}->{direction.target}"


def list_numbers(numbers: Iterable[int], most: int = 5) -> str:
    names = [str(number) for number in numbers]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def has_train_split(folder: Path) -> bool:
    return any(folder.glob("train.*.txt")) or any(folder.glob("train.*.txt.gz"))


def _read_without_train(folder: Path, targets: Sequence[str]) -> Corpus:
    """The styles are those that the files' names show, or with only one there, those of `--to` too."""
    splits: dict[str, dict[str, list[str]]] = {}
    styles = set()
    for path in sorted(folder.iterdir()):
        if match := _HELD_OUT_FILE.fullmatch(path.name):
            if not (lines := [text for line in read_lines(path) if (text := line.strip())]):
                raise InputError(f"{path} is empty: it has no sentences")
            splits.setdefault(match[1], {})[match[2]] = lines
            styles.add(match[2])
        elif match := _REFERENCE_TARGET.fullmatch(path.name):
            styles.add(match[1])
    if len(styles) == 1:
        styles.update(targets)
    if len(styles) == 1:
        raise InputError(f"the corpus {folder} has a single style ({min(styles)}); name the target with --to")
    return Corpus(tuple(sorted(styles)), splits)


@dataclass(frozen=True)
class Benchmark:
    folder: Path
    split: str
    corpus: Corpus
    all_directions: list[Direction]
    directions: list[Direction]  # those that were asked for

    @classmethod
    def load(
        cls,
        folder: Path,
        split: str,
        *,
        sources: Sequence[str] = (),
        targets: Sequence[str] = (),
        needs_train: bool = True,
    ) -> "Benchmark":
        if not folder.is_dir():
            raise InputError(f"the corpus {folder} is not a folder of {{train,{split}}}.<style>.txt files")
        if has_train_split(folder):
            corpus = read_corpus([str(folder)])
        elif needs_train:
            raise InputError(
                f"the corpus {folder} has no train.<style>.txt files, which the judges and the baselines "
                "learn from; only `ratings` and `baseline copy` work without them"
            )
        else:
            corpus = _read_without_train(folder, targets)
        if split not in corpus.splits:
            raise InputError(f"the corpus {folder} has no {split} split: no {split}.<style>.txt files")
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
        return cls(folder, split, corpus, every, chosen)

    def sources(self, direction: Direction) -> list[str]:
        return self.corpus.splits[self.split][direction.source]

    def source_path(self, direction: Direction) -> Path:
        path = self.folder / f"{self.split}.{direction.source}.txt"
        return path if path.exists() else path.with_name(f"{path.name}.gz")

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
        matches = (pattern.fullmatch(path.name) for path in self.folder.iterdir())
        return sorted((int(match[1]), self.folder / match[0]) for match in matches if match)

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
        source_lines = read_lines(self.source_path(direction))
        places = [index for index, line in enumerate(source_lines) if line.strip()]
        filled = [index for index, line in enumerate(lines) if line]
        used = filled[-1] + 1 if filled else 0  # blank lines at the end may be an editor's
        fits_places = places[-1] < len(lines) and used <= len(source_lines)
        if not (fits_places and (used > len(places) or set(filled) <= set(places))):
            if not used <= len(places) <= len(lines):
                raise InputError(
                    f"{path} has {len(lines)} lines, but {self.source_path(direction)} has "
                    f"{len(places)} sentences; there must be one line for each"
                )
            places = list(range(len(places)))
        return {index + 1: lines[index] for index in places}
