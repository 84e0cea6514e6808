"""A seeded corpus of made-up reviews, for the quickstart and the tests."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files.storage import refuse_other_files, write_text
from .corpus import SPLITS, style_index
from .synthetic_grammar import DOMAINS, FRAMES, SPOTS, STYLES, WORDS, Spot, Thing

_LENGTHS = range(4, 19)
_MOST_PER_STYLE = 100_000  # far fewer than the grammar holds, so that drawing new sentences always ends
_NEGATED_SHARE = 0.12
_ARTICLE = "<a>"  # becomes a or an once the next word is known
_README = """\
This corpus is synthetic: a grammar in Mask Transformer generated it, and no person wrote these reviews.
It is for trying the commands and for tests. Scores on it say little about real text.

Styles: {styles}. Sentences per style: {counts}. Seed: {seed}.
"""


def write_synthetic_corpus(
    folder: Path,
    *,
    styles: Sequence[str] = ("negative", "positive"),
    train: int = 4000,
    valid: int = 200,
    test: int = 100,
    seed: int = 1,
) -> None:
    """Write `{train,valid,test}.<style>.txt` with so many sentences per style. A split of 0 has no files.

    Files that are already as they should be are left alone; anything else in `folder` is refused.
    """
    counts = dict(zip(SPLITS, (train, valid, test), strict=True))
    _check_request(styles, counts)
    files = _corpus_files(sorted(styles), counts, seed)
    try:
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        refuse_other_files(folder, (name for name in present if not _holds(folder / name, files.get(name))))
        for name, text in files.items():
            if name not in present:
                write_text(folder / name, text)
    except OSError as error:
        if error.strerror is None:  # a full disk, which is named already
            raise
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error


def _check_request(styles: Sequence[str], counts: dict[str, int]) -> None:
    for style in styles:
        style_index(STYLES, style)
    if len(styles) < 2 or len(set(styles)) < len(styles):
        raise InputError(f"give at least two styles, each once, out of {', '.join(STYLES)}")
    if counts["train"] < 1 or min(counts.values()) < 0:
        raise InputError("train needs at least one sentence per style, and no count can be negative")
    if sum(counts.values()) > _MOST_PER_STYLE:
        raise InputError(f"the synthetic corpus has at most {_MOST_PER_STYLE} sentences per style")


def _holds(path: Path, text: str | None) -> bool:
    return text is not None and path.is_file() and path.read_bytes() == text.encode()


def _corpus_files(styles: Sequence[str], counts: dict[str, int], seed: int) -> dict[str, str]:
    rng = random.Random(seed)
    sizes = ", ".join(f"{count} {split}" for split, count in counts.items())
    files = {"README.txt": _README.format(styles=", ".join(styles), counts=sizes, seed=seed)}
    for style, sentences in _draw_sentences(styles, sum(counts.values()), rng).items():
        rng.shuffle(sentences)  # short frames run out early, and would otherwise all land in train
        for split, count in counts.items():
            if count:
                files[f"{split}.{style}.txt"] = "\n".join(sentences[:count]) + "\n"
            sentences = sentences[count:]
    return files


def _draw_sentences(styles: Sequence[str], count: int, rng: random.Random) -> dict[str, list[str]]:
    # A draw is accepted or rejected in all styles at once, and the styles take turns, so that neither
    # the length limit nor the ban on repeats lets the content give the style away.
    sentences: dict[str, list[str]] = {style: [] for style in styles}
    seen: set[str] = set()
    for style in list(styles) * count:
        while True:
            versions = _draw_versions(rng)
            if all(text not in seen and len(text.split()) in _LENGTHS for text in versions.values()):
                break
        seen.update(versions.values())
        sentences[style].append(versions[style])
    return sentences


def _draw_versions(rng: random.Random) -> dict[str, str]:
    """One frame with one content, in every style."""
    domain = rng.choice(DOMAINS)
    frame = rng.choice(FRAMES + 2 * domain.frames)
    content = {slot: rng.choice(words) for slot, words in (WORDS | domain.words).items()}
    thing, other = rng.sample(domain.things, 2)
    spots = {slot: spot for slot, spot in SPOTS.items() if f"{{{slot}}}" in frame}
    versions = {}
    for style in STYLES:
        slots = content | {slot: rng.choice(spot[style]) for slot, spot in spots.items()}
        slots |= _describe(thing, style, rng)
        if "{thing2}" in frame:
            slots |= {f"{slot}2": text for slot, text in _describe(other, style, rng).items()}
        versions[style] = _finish(frame.format(a=_ARTICLE, **slots))
    return versions


def _describe(thing: Thing, style: str, rng: random.Random) -> dict[str, str]:
    was, it = ("were", "they") if thing.number == "many" else ("was", "it")
    adjective = rng.choice(thing.adjectives[style])
    negated = rng.random() < _NEGATED_SHARE
    article = f"{_ARTICLE} " if thing.number == "one" else ""
    return {
        "thing": thing.noun,
        "was": was,
        "it": it,
        "adjective": adjective,
        "described": f"{article}{adjective} {thing.noun}",
        "state": f"{was}n't {_opposite(thing.adjectives, style)}" if negated else f"{was} {adjective}",
        "did": rng.choice(thing.verbs[style]),
    }


def _opposite(adjectives: Spot, style: str) -> str:
    if style == "neutral":
        return "unusual"
    return adjectives["positive" if style == "negative" else "negative"][0]


def _finish(text: str) -> str:
    # Going by the letter is enough: "useless" is the grammar's only word whose sound disagrees with it.
    text = re.sub(rf"{_ARTICLE}(?= (?!use)[aeiou])", "an", text).replace(_ARTICLE, "a")
    return text[0].upper() + text[1:]
