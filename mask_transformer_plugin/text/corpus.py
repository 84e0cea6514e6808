"""Finding and reading a corpus: sentences by split and by style."""

import hashlib
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from ..errors import InputError
from .lines import read_lines

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")
_SPLIT_FILE = regex.compile(rf"({'|'.join(SPLITS)})\.([^.]+)\.txt")
_STYLE_NAME = regex.compile(r"\w([\w +-]*[\w+-])?")  # names become parts of file names
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Corpus:
    """`splits[split][style]` lists sentences. Train has every style; other splits may lack some."""

    styles: tuple[str, ...]  # sorted
    splits: dict[str, dict[str, list[str]]]
    files: tuple[Path, ...] = ()

    def digest(self) -> str:
        digest = hashlib.sha256()
        for split in SPLITS:
            for style, sentences in sorted(self.splits.get(split, {}).items()):
                digest.update("\n".join([f"\0{split}.{style}", *sentences]).encode())
        return digest.hexdigest()


def style_index(styles: Sequence[str], name: str) -> int:
    if name not in styles:
        raise InputError(f"unknown style {name!r}; the styles are {', '.join(styles)}")
    return styles.index(name)


def read_corpus(sources: Sequence[str]) -> Corpus:
    """Read one folder of `{train,valid,test}.<style>.txt`, or `style=FILE` pairs. Blank lines are skipped."""
    is_folder = len(sources) == 1 and ("=" not in sources[0] or Path(sources[0]).is_dir())
    files = _files_in_folder(Path(sources[0])) if is_folder else _files_in_pairs(sources)
    styles = tuple(sorted({style for split, style, _ in files if split == "train"}))
    if len(styles) < 2:
        raise InputError(f"the corpus has a single style ({styles[0]}); style transfer needs at least two")
    splits: dict[str, dict[str, list[str]]] = {}
    for split, style, path in sorted(files):
        if not _STYLE_NAME.fullmatch(style):
            raise InputError(f"{path}: a style name has letters, digits, spaces, _, + and -; got {style!r}")
        if style not in styles:
            raise InputError(f"{path}: the style {style!r} has no train.{style}.txt")
        splits.setdefault(split, {}).setdefault(style, []).extend(_read_sentences(path))
    return Corpus(styles, splits, tuple(path for _, _, path in files))


def hold_out_valid(corpus: Corpus, seed: int) -> Corpus:
    """Give each style without a valid split one, taken from train with all the copies of its sentences."""
    train, valid = dict(corpus.splits["train"]), dict(corpus.splits.get("valid", {}))
    for style in corpus.styles:
        if style in valid:
            continue
        distinct = list(dict.fromkeys(train[style]))
        if len(distinct) < 2:
            raise InputError(f"the style {style!r} has one distinct sentence: too few to train and validate")
        count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(distinct))))
        valid[style] = random.Random(seed).sample(distinct, count)
        held_out = set(valid[style])
        train[style] = [sentence for sentence in train[style] if sentence not in held_out]
        logger.info("%s has no valid split: holding out %d of its sentences", style, count)
    return Corpus(corpus.styles, {**corpus.splits, "train": train, "valid": valid})


def _files_in_folder(folder: Path) -> list[tuple[str, str, Path]]:
    if not folder.exists():
        raise InputError(f"the corpus {folder} does not exist")
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder of train.<style>.txt files, or style=FILE pairs")
    matches = ((_SPLIT_FILE.fullmatch(path.name), path) for path in folder.iterdir())
    files = [(match[1], match[2], path) for match, path in matches if match]
    for path in sorted(folder.glob("train.*.*.txt")):
        logger.warning("%s is not read: a style's name has no dot", path)
    if not any(split == "train" for split, _, _ in files):
        raise InputError(f"the corpus {folder} is empty: it has no train.<style>.txt files")
    return files


def _files_in_pairs(pairs: Sequence[str]) -> list[tuple[str, str, Path]]:
    files = []
    for pair in pairs:
        style, _, name = pair.partition("=")
        if not style or not name:
            raise InputError(f"give one corpus folder, or style=FILE pairs; got {pair!r}")
        files.append(("train", style, Path(name).expanduser()))
    return files


def _read_sentences(path: Path) -> list[str]:
    lines = read_lines(path)
    sentences = [sentence for line in lines if (sentence := line.strip())]
    if not sentences:
        raise InputError(f"{path} is empty: it has no sentences")
    if blank := len(lines) - len(sentences):
        logger.warning("%s: skipped %d blank lines", path, blank)
    return sentences
