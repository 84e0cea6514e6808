"""From a corpus to a prepared folder (algorithm 3, lines 1 to 13)."""

import logging
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..corpus.corpus import Corpus, hold_out_valid
from ..corpus.documents import split_documents
from ..errors import InputError
from ..files.storage import file_digest
from ..masking.classifier import train_classifier
from ..masking.dictionary import Phrase, StyleDictionary
from ..masking.masker import Masker
from ..masking.settings import MaskerSettings
from ..nn.devices import default_device
from ..nn.progress import with_progress
from ..scoring.ranker_training import calibrate, train_ranker
from ..text.form import TextForm
from ..text.sentences import LONGEST_WORD
from ..text.subwords import Subwords
from ..text.words import keys_of_lines, split_words
from .indexed import write_split
from .prepared import PREPARED_FORMAT, PreparedFolder
from .preprocessor import Preprocessor, load_analyser, save_subwords
from .sentence import Sentence

logger = logging.getLogger(__name__)

_FEWEST_SENTENCES, _FEWEST_OF_A_STYLE = 900, 200  # 1,000 less those held out
_MOST_SENTENCES = 500_000  # for the masker and the ranker
_SAMPLE = 100_000  # sentences enough to learn a corpus's form and its subwords
_CHUNK = 10_000


@dataclass(frozen=True)
class PreparationSettings:
    masker: MaskerSettings = MaskerSettings()
    vocab_size: int | None = None  # None: by the corpus's size
    dictionary: Path | None = None  # a table to use in place of a computed one
    seed: int = 1
    ranker_dim: int | None = None  # None: by the corpus's size
    ranker_epochs: int | None = None


def origin_of(corpus: Corpus, settings: PreparationSettings) -> dict[str, Any]:
    """All that decides a prepared folder's contents, as JSON."""
    dictionary = settings.dictionary and file_digest(settings.dictionary)
    return {**asdict(settings), "corpus": corpus.digest(), "dictionary": dictionary}


def prepare(
    corpus: Corpus, out: Path, settings: PreparationSettings, *, overwrite: bool, seconds: float = math.inf
) -> PreparedFolder:
    """Write the prepared folder, unless `out` already holds this corpus with these settings.

    The classifier and the ranker each get half of `seconds` to train in.
    """
    origin = origin_of(corpus, settings)
    if PREPARED_FORMAT.holds(out) and not overwrite:
        existing = PreparedFolder(out)
        if existing.manifest["origin"] == origin:
            logger.info("%s is up to date", out)
            return existing

    with PREPARED_FORMAT.create(out, overwrite=overwrite) as (staging, manifest):
        # Held out first, so that no document has sentences on both sides.
        corpus = _without_unusable_lines(split_documents(hold_out_valid(corpus, settings.seed)))
        _warn_of_too_little(corpus.splits["train"])
        preprocessor, longest = _learn_preprocessor(corpus, settings, seconds)
        manifest |= preprocessor.save(staging)
        save_subwords(preprocessor.subwords, staging)
        manifest |= {"origin": origin, "longest_sentence": longest, "sentences": {}}
        # Read back, so that D_mask is masked by the very dictionary that later commands will load.
        preprocessor = load_analyser(staging, manifest).with_subwords(preprocessor.subwords)
        preprocessor.masker.classifier.to(default_device())
        for split, groups in corpus.splits.items():
            manifest["sentences"][split] = {style: len(lines) for style, lines in groups.items()}
            total = sum(map(len, groups.values()))
            sentences = _mask_split(preprocessor, groups)
            write_split(staging, split, with_progress(sentences, f"masking {split}", total))
    return PreparedFolder(out)


def _warn_of_too_little(train: dict[str, list[str]]) -> None:
    sizes = {style: len(set(lines)) for style, lines in train.items()}
    smallest = min(sizes, key=sizes.__getitem__)
    if sum(sizes.values()) < _FEWEST_SENTENCES:
        lack = f"there are only {sum(sizes.values()):,} distinct sentences to train on"
    elif sizes[smallest] < _FEWEST_OF_A_STYLE:
        lack = f"{smallest} has only {sizes[smallest]:,} distinct sentences to train on"
    else:
        return
    logger.warning(
        "%s, so expect poor outputs unless the --method starts from a pretrained model",
        lack,
    )


def _without_unusable_lines(corpus: Corpus) -> Corpus:
    """Such as markup alone, or a blob. The test split stays whole, since its outputs must match its lines."""
    splits = {split: dict(groups) for split, groups in corpus.splits.items()}
    for split in sorted(splits.keys() - {"test"}):
        for style, lines in splits[split].items():
            splits[split][style] = kept = list(filter(_is_usable, lines))
            what = f"{len(lines) - len(kept)} {split} lines of {style} have no word"
            what += f", or one of over {LONGEST_WORD} characters"
            if not kept:
                raise InputError(f"all {what}")
            if len(kept) < len(lines):
                logger.warning("%s, and are left out", what)
    return Corpus(corpus.styles, splits)


def _is_usable(line: str) -> bool:
    if line[:1].isalpha() and max(map(len, line.split())) <= LONGEST_WORD:  # most lines, and quickly
        return True
    return 0 < max((len(word.text) for word in split_words(line)), default=0) <= LONGEST_WORD


def _at_most(train: dict[str, list[str]], seed: int) -> dict[str, list[str]]:
    """A random part of a very large corpus, which bounds the time and the memory. Small styles stay whole."""
    total, rng = sum(map(len, train.values())), random.Random(seed)
    if total <= _MOST_SENTENCES:
        return train
    least = _MOST_SENTENCES // (10 * len(train))
    return {
        style: rng.sample(lines, min(len(lines), max(least, len(lines) * _MOST_SENTENCES // total)))
        for style, lines in train.items()
    }


def _learn_preprocessor(
    corpus: Corpus, settings: PreparationSettings, seconds: float
) -> tuple[Preprocessor, int]:
    """Return the preprocessor and the length in words of the longest sentence."""
    train = _at_most(corpus.splits["train"], settings.seed)
    dictionary = settings.dictionary and StyleDictionary.load(settings.dictionary, corpus.styles)
    lines = [line for style in corpus.styles for line in train[style]]
    logger.info("learning subwords and markers from %s sentences", f"{len(lines):,}")
    sample = list(map(split_words, random.Random(settings.seed).sample(lines, min(len(lines), _SAMPLE))))
    form = TextForm.detect(sample)

    keys = {style: keys_of_lines(train[style]) for style in corpus.styles}
    lengths = [len(sentence) for group in keys.values() for sentence in group]
    # A subword needs some dozens of occurrences for the generator to learn to copy it.
    vocab_size = settings.vocab_size or min(4000, max(1000, sum(lengths) // 60))
    subwords = Subwords.train(sample, size=vocab_size, num_styles=len(corpus.styles))

    masking = settings.masker
    classifier = train_classifier(
        list(keys.values()), masking, seed=settings.seed, device=default_device(), seconds=seconds / 2
    )

    def chances(style: str, phrases: Sequence[Phrase]) -> list[float]:
        return [each.probabilities[corpus.styles.index(style)] for each in classifier.read(phrases)]

    dictionary = dictionary or StyleDictionary.build(
        keys,
        max_ngram=masking.max_ngram,
        threshold=masking.threshold,
        smoothing=masking.smoothing,
        max_markers=masking.max_markers,
        chances=chances if masking.masker == "fusion-product" else None,
    )
    ranker = train_ranker(
        classifier,
        list(keys.values()),
        dim=settings.ranker_dim,
        epochs=settings.ranker_epochs,
        seed=settings.seed,
        seconds=seconds / 2,
    )
    calibrate(ranker, [keys_of_lines(corpus.splits["valid"][style]) for style in corpus.styles])
    masker = Masker(corpus.styles, classifier, dictionary, masking)
    return Preprocessor(form, masker, ranker, ranker.as_scorers(), subwords), max(lengths)


def _mask_split(preprocessor: Preprocessor, groups: dict[str, list[str]]) -> Iterator[Sentence]:
    for index, style in enumerate(preprocessor.styles):
        lines = groups.get(style, [])
        for start in range(0, len(lines), _CHUNK):
            yield from preprocessor.mask([split_words(line) for line in lines[start : start + _CHUNK]], index)
