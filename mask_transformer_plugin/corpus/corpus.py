"""Finding and reading a corpus: sentences by split and by style."""

import hashlib
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from ..errors import InputError
from ..files.input_file import PACKED_ENDING, check_size, open_file
from ..files.records import TextTable
from ..files.rows import fold
from ..files.storage import SYSTEM_FILES
from ..files.table import ReadingOptions
from .pairs import is_pairs_table, read_pairs
from .table_corpus import STYLE_NAME, STYLE_NAME_RULE, StyleMap, texts_by_style, texts_in

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")
SPLIT_FILE = regex.compile(rf"({'|'.join(SPLITS)})\.([^.]+)\.txt({PACKED_ENDING})?")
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
    """Read one table of labelled texts or of pairs, one folder of `{train,valid,test}.<style>.txt` or of a
    folder for each style, or `style=FILE` arguments.
    """
    options, path = options or ReadingOptions(), Path(sources[0]).expanduser()
    is_single = len(sources) == 1 and ("=" not in sources[0] or path.exists())
    if is_single and path.exists() and not path.is_dir():
        if is_pairs_table(path, options):
            return corpus_of_pairs([path], options)
        with open_file(path, options.encoding) as source:
            groups = dict(
                sorted(texts_by_style(TextTable(source, options, needs_columns=True), options).items())
            )
        return Corpus(tuple(groups), {"train": groups}, (path,))
    folders = _style_folders(path) if is_single else []
    if options.style_column is not None or (options.styles and not folders):
        raise InputError("--style and --style-column are for a corpus that is one table")
    files = _mapped(folders, options) or (_files_in_folder(path) if is_single else _files_in_pairs(sources))
    styles = tuple(sorted({style for split, style, _ in files if split == "train"}))
    if len(styles) < 2:
        raise InputError(f"the corpus has a single style ({styles[0]}); style transfer needs at least two")
    splits: dict[str, dict[str, list[str]]] = {}
    for split, style, path in sorted(files):
        if not STYLE_NAME.fullmatch(style):
            raise InputError(f"{path}: {STYLE_NAME_RULE}; got {style!r}")
        if style not in styles:
            lacking = f"train/{style}" if folders else f"train.{style}.txt"
            raise InputError(f"{path}: the style {style!r} has no {lacking}")
        read = _read_documents if path.is_dir() else _read_texts
        splits.setdefault(split, {}).setdefault(style, []).extend(read(path, options))
    if folders:
        sizes = ", ".join(f"{style} {len(texts):,}" for style, texts in splits["train"].items())
        logger.info("%s: a folder for each style: %s", sources[0], sizes)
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


def has_train_split(folder: Path) -> bool:
    return any(folder.glob("train.*.txt*")) or bool(_style_folders(folder))


def _style_folders(folder: Path) -> list[tuple[str, str, Path]]:
    """`<style>/`, or `<split>/<style>/`; none in a folder of the other layout."""
    if not folder.is_dir() or any(SPLIT_FILE.fullmatch(path.name) for path in folder.iterdir()):
        return []
    roots = {split: folder / split for split in SPLITS} if (folder / "train").is_dir() else {"train": folder}
    found = ((split, path) for split, root in roots.items() for path in _visible(root, "*"))
    return [(split, path.name, path) for split, path in found if path.is_dir()]


def _mapped(folders: list[tuple[str, str, Path]], options: ReadingOptions) -> list[tuple[str, str, Path]]:
    """With `--style`, a folder's name is a label."""
    if not options.styles:
        return folders
    mapping, kept = StyleMap(options.styles), []
    for split, name, path in folders:
        if style := mapping.style_of(fold(name)):
            kept.append((split, style, path))
        else:
            logger.warning("%s is not read: no --style has the label %r", path, name)
    if lacking := set(mapping.styles).difference(style for split, style, _ in kept if split == "train"):
        raise InputError(f"no folder is named after a label of --style {min(lacking)}")
    return kept


def _visible(folder: Path, pattern: str) -> list[Path]:
    """Without what systems and editors leave behind."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if not any(name.startswith(".") or name in SYSTEM_FILES for name in path.relative_to(folder).parts)
    )


def _files_in_folder(folder: Path) -> list[tuple[str, str, Path]]:
    if not folder.exists():
        raise InputError(f"the corpus {folder} does not exist")
    matches = ((SPLIT_FILE.fullmatch(path.name), path) for path in folder.iterdir())
    files = [(match[1], match[2], path) for match, path in matches if match]
    seen: dict[tuple[str, str], Path] = {}
    for split, style, path in sorted(files):
        if (other := seen.setdefault((split, style), path)) != path:
            raise InputError(f"{folder} has both {other.name} and {path.name}; keep one")
    for path in sorted(folder.glob("train.*.*.txt*")):
        logger.warning("%s is not read: a style's name has no dot", path)
    if not any(split == "train" for split, _, _ in files):
        raise InputError(
            f"the corpus {folder} is empty: it has no train.<style>.txt files, nor a folder for each style"
        )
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
        lines = texts_in(TextTable(source, options))
    texts = [text for line in lines if (text := line.strip())]
    if not texts:
        raise InputError(f"{path} is empty: it has no sentences")
    if blank := len(lines) - len(texts):
        logger.warning("%s: skipped %d blank lines", path, blank)
    return texts


def _read_documents(folder: Path, options: ReadingOptions) -> list[str]:
    """Each file is one text, unless it is a table."""
    texts: list[str] = []
    size = 0
    for path in filter(Path.is_file, _visible(folder, "**/*")):
        with open_file(path, options.encoding) as source:
            table = TextTable(source, options)
            found = ["\n".join(texts_in(table)).strip()] if table.format == "lines" else texts_in(table)
        if not any(found):
            logger.warning("%s is empty", path)
        texts += filter(None, found)
        check_size(str(folder), size := size + sum(map(len, found)), len(texts))
    if not texts:
        raise InputError(f"{folder} is empty: it has no texts")
    return texts
