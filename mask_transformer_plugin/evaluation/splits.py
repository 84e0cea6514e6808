"""Reading the corpus to score on, split as `train` and `prepare` split it."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..corpus.corpus import SPLIT_FILE, Corpus, has_train_split, hold_out_valid, read_corpus
from ..errors import InputError
from ..files.input_file import open_file
from ..files.table import ReadingOptions

logger = logging.getLogger(__name__)

DEFAULT_TRAIN_SEED = 1
_REFERENCE_TARGET = re.compile(r"(?:valid|test)\.[^.]+\.ref\d+\.to-([^.]+)\.txt")


@dataclass(frozen=True)
class CorpusSpec:
    """What `train` was given."""

    paths: Sequence[str]  # a table, a corpus folder, a prepared folder, or style=FILE pairs
    options: ReadingOptions = field(default_factory=ReadingOptions)
    train_seed: int | None = None

    def __str__(self) -> str:
        return " ".join(self.paths)

    @property
    def folder(self) -> Path | None:
        path = Path(self.paths[0]).expanduser()
        return path if len(self.paths) == 1 and path.is_dir() else None


@dataclass(frozen=True)
class Splits:
    corpus: Corpus
    split: str  # the one to score
    drawn: bool  # whether a seed chose its rows, so that another run may have trained on them


def read_splits(spec: CorpusSpec, split: str | None, targets: Sequence[str], *, needs_train: bool) -> Splits:
    """Without `split`, take the test split, or the valid split of a corpus that has none."""
    folder, drawn = spec.folder, False
    is_prepared = folder is not None and (folder / "prepared.json").is_file()
    if folder and is_prepared:
        if spec != CorpusSpec(spec.paths):
            raise InputError(
                f"{spec} is prepared already, so --train-seed and the reading options have no effect"
            )
        corpus = _read_prepared(folder)
        drawn = "test" not in corpus.splits
    elif folder and not has_train_split(folder):
        if needs_train:
            raise InputError(
                f"the corpus {spec} has no train.<style>.txt files, which the judges and the baselines "
                "learn from; only `ratings` and `baseline copy` work without them"
            )
        corpus = _read_without_train(folder, targets, spec.options.encoding)
    else:
        corpus = read_corpus(spec.paths, spec.options)
        drawn = "test" not in corpus.splits and len(corpus.splits.get("valid", {})) < len(corpus.styles)

    if split is None:
        split = "valid" if "test" not in corpus.splits and (drawn or "valid" in corpus.splits) else "test"
        if split == "valid":
            logger.info("%s has no test split: taking the valid split", spec)
    if drawn and not is_prepared and split == "valid":
        seed = DEFAULT_TRAIN_SEED if spec.train_seed is None else spec.train_seed
        logger.info("holding out the rows that `train --seed %d` does (see --train-seed)", seed)
        corpus = hold_out_valid(corpus, seed)
    if split not in corpus.splits:
        lack = (
            "leave out --split to score the rows that `train` held out"
            if drawn
            else f"no {split}.<style>.txt files"
        )
        raise InputError(f"the corpus {spec} has no {split} split: {lack}")
    if spec.train_seed is not None and not drawn:
        raise InputError(f"--train-seed has no effect: {spec} has a {split} split of its own")
    return Splits(corpus, split, drawn)


def read_corpus_lines(path: Path, encoding: str | None) -> list[str]:
    with open_file(path, encoding) as source:
        lines = [line.strip() for line in source.lines()]
    source.warn()
    return lines


def _read_without_train(folder: Path, targets: Sequence[str], encoding: str | None) -> Corpus:
    """The styles are those that the files' names show, or with only one there, those of `--to` too."""
    splits: dict[str, dict[str, list[str]]] = {}
    styles = set()
    for path in sorted(folder.iterdir()):
        if match := SPLIT_FILE.fullmatch(path.name):
            if not (lines := list(filter(None, read_corpus_lines(path, encoding)))):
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


def _read_prepared(folder: Path) -> Corpus:
    """Its sentences, spelt out from their subwords as in fairseq-generate's T- lines."""
    from ..data.prepared import PreparedFolder  # imports torch

    prepared = PreparedFolder(folder)
    decode = prepared.preprocessor.subwords.decode
    splits: dict[str, dict[str, list[str]]] = {}
    for name in prepared.manifest["sentences"]:
        split, groups = prepared.split(name), splits.setdefault(name, {})
        for index, style in enumerate(split.styles):
            groups.setdefault(prepared.styles[style], []).append(decode(split.tokens(index)))
    return Corpus(tuple(prepared.styles), splits)
