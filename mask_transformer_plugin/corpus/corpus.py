"""Finding and reading a corpus: sentences by split and by style."""

import hashlib
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from ..errors import InputError
from ..files.input_file import open_file
from ..files.table import ReadingOptions, Table, is_table
from .pairs import is_pairs_table, read_pairs
from .table_corpus import STYLE_NAME, STYLE_NAME_RULE, texts_by_style, texts_in

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")
_SPLIT_FILE = regex.compile(rf"({'|'.join(SPLITS)})\.([^.]+)\.txt(?:\.gz)?")
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Corpus:
    """`splits[split][style]` lists sentences. Train has every style; other splits may lack some."""

    styles: tuple[str, ...]  # sorted
    splits: dict[str, dict[str, list[str]]]
    files: tuple[Path, ...] = ()
    is_paired: bool = False  # its files are tables of pairs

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


def read_corpus(sources: Sequence[str], options: ReadingOptions | None = None) -> Corpus:
    """Read one table of labelled texts or of pairs, one folder of `{train,valid,test}.<style>.txt`,
    or `style=FILE` arguments.
    """
    options, path = options or ReadingOptions(), Path(sources[0]).expanduser()
    is_single = len(sources) == 1 and ("=" not in sources[0] or path.exists())
    if is_single and path.exists() and not path.is_dir():
        if is_pairs_table(path, options):
            return corpus_of_pairs([path], options)
        with open_file(path, options.encoding) as source:
            groups = dict(sorted(texts_by_style(Table(source, options), options).items()))
        return Corpus(tuple(groups), {"train": groups}, (path,))
    if options.style_column is not None or options.styles:
        raise InputError("--style and --style-column are for a corpus that is one table")
    files = _files_in_folder(path) if is_single else _files_in_pairs(sources)
    styles = tuple(sorted({style for split, style, _ in files if split == "train"}))
    if len(styles) < 2:
        raise InputError(f"the corpus has a single style ({styles[0]}); style transfer needs at least two")
    splits: dict[str, dict[str, list[str]]] = {}
    for split, style, path in sorted(files):
        if not STYLE_NAME.fullmatch(style):
            raise InputError(f"{path}: {STYLE_NAME_RULE}; got {style!r}")
        if style not in styles:
            raise InputError(f"{path}: the style {style!r} has no train.{style}.txt")
        splits.setdefault(split, {}).setdefault(style, []).extend(_read_texts(path, options))
    return Corpus(styles, splits, tuple(path for _, _, path in files))


def corpus_of_pairs(paths: Sequence[Path], options: ReadingOptions | None = None) -> Corpus:
    """Each style's texts, without their pairing."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        for pair in read_pairs(path, options):
            for style, text in pair.items():
                groups.setdefault(style, []).append(text)
    groups = dict(sorted(groups.items()))
    sizes = ", ".join(f"{style} {len(texts):,}" for style, texts in groups.items())
    logger.info("%s: a column for each style: %s", ", ".join(map(str, paths)), sizes)
    return Corpus(tuple(groups), {"train": groups}, tuple(paths), is_paired=True)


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
    matches = ((_SPLIT_FILE.fullmatch(path.name), path) for path in folder.iterdir())
    files = [(match[1], match[2], path) for match, path in matches if match]
    for _, _, path in files:
        if path.suffix == ".gz" and path.with_suffix("").exists():
            raise InputError(f"{folder} has both {path.stem} and {path.name}; keep one")
    for path in sorted([*folder.glob("train.*.*.txt"), *folder.glob("train.*.*.txt.gz")]):
        logger.warning("%s is not read: a style's name has no dot", path)
    if not any(split == "train" for split, _, _ in files):
        raise InputError(f"the corpus {folder} is empty: it has no train.<style>.txt files")
    return files


def _files_in_pairs(pairs: Sequence[str]) -> list[tuple[str, str, Path]]:
    files = []
    for pair in pairs:
        style, _, name = pair.partition("=")
        if not style or not name:
            raise InputError(f"give one table, one corpus folder, or style=FILE pairs; got {pair!r}")
        files.append(("train", style, Path(name).expanduser()))
    return files


def _read_texts(path: Path, options: ReadingOptions) -> list[str]:
    with open_file(path, options.encoding) as source:
        lines = texts_in(Table(source, options)) if is_table(source, options) else list(source.lines())
    texts = [text for line in lines if (text := line.strip())]
    if not texts:
        raise InputError(f"{path} is empty: it has no sentences")
    if blank := len(lines) - len(texts):
        logger.warning("%s: skipped %d blank lines", path, blank)
    return texts
