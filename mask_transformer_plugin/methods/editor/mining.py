"""Mining pairs from unpaired text: a masked teacher rewrites sentences, and the best rewrites are kept."""

import json
import logging
import math
import random
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from ...corpus.pairs import OneWayPair, Pair
from ...data.prepared import PreparedFolder
from ...data.preprocessor import Preprocessor
from ...files.new_column import looks_like_formula
from ...files.storage import write_json
from ...nn.progress import with_progress
from ...scoring.style_presence import LEAST_EVIDENCE, style_evidence
from ...search.candidates import Candidate
from ...search.reranking import corpus_features, fitted_weights, log_acceptance, repeated_words
from ...text import english
from ...text.form import TextForm, as_prose
from ...text.words import is_symbol, split_words, word_keys
from ..protocol import Teacher

logger = logging.getLogger(__name__)

_SENTENCES_PER_PAIR = 4  # that the teacher rewrites, for each pair that is wanted
_CHUNK = 500  # sentences; each chunk's results are saved
_TIMED_BATCH = 50  # sentences between two looks at the clock, under --minutes
_CANDIDATES = 3  # of each sentence
_LARGEST_KEPT_SHARE = 0.35  # of the sentences that were rewritten
# The best of the kept pairs are learnt both ways. The rest are learnt only towards the real sentence, as in
# back-translation, so that the editor does not learn to write the teacher's mistakes.
_TWO_WAY_SHARE = 0.4
_NO_STYLE_SHARE = 0.02  # of the sentences, at most: those that show their style least
_FEWEST_WORDS = 4
_REUSE_COST = 0.12  # nats for each doubling of how often a new word has been written already
_JOINED_SHARE = 0.12  # of the pairs are two short ones joined, since a teacher often changes one clause only
_LONGEST_CLAUSE = 8  # words


class Mined(NamedTuple):
    source_style: str
    target_style: str
    source: str
    output: str
    score: float  # the log of the estimated chance that a reader accepts it


def unpaired_sentences(
    prepared: PreparedFolder, pairs: Sequence[Pair], most: int, seed: int
) -> dict[str, list[str]]:
    """For each style, up to `most` distinct train sentences that are in no pair, in a random order."""
    train, subwords, form = (
        prepared.split("train"),
        prepared.preprocessor.subwords,
        prepared.preprocessor.form,
    )
    paired = "\n".join("".join(word_keys(form.words(text))) for pair in pairs for text in pair.values())
    found: dict[str, dict[str, None]] = {style: {} for style in prepared.styles}
    for index in random.Random(seed).sample(range(len(train)), len(train)):
        if len(own := found[prepared.styles[train.styles[index]]]) < most:
            text = subwords.decode(train.tokens(index))
            keys = word_keys(form.words(text))
            if len(keys) >= _FEWEST_WORDS and not looks_like_formula(text) and "".join(keys) not in paired:
                own[text] = None
    return {style: list(own) for style, own in found.items()}


def sentences_needed(wanted: int, styles: int) -> int:
    """Of each style."""
    return math.ceil(_SENTENCES_PER_PAIR * wanted / styles)


def rewrite_sentences(
    teacher: Teacher,
    prepared: PreparedFolder,
    sentences: dict[str, list[str]],
    folder: Path,
    seconds: float | None,
) -> list[Mined]:
    """The best rewrite of each sentence. Chunks that `folder` holds are not done again."""
    chunks, mined, started = list(_chunks(sentences)), [], time.monotonic()
    first_round = len(sentences) * (len(sentences) - 1)  # every direction gets a chunk, however late it is
    for number, (source, target, texts) in enumerate(with_progress(chunks, "mining pairs")):
        if not (path := folder / f"{number}.json").exists():
            if seconds is not None and number >= first_round and time.monotonic() - started > seconds:
                break
            # The first round's chunks share the time, and any chunk is cut short when its time is up.
            end = started + min(1, (number + 1) / first_round) * (math.inf if seconds is None else seconds)
            size, best = len(texts) if seconds is None else _TIMED_BATCH, list[Mined]()
            for at in range(0, len(texts), size):
                best += _best_rewrites(teacher, prepared, texts[at : at + size], source, target)
                if time.monotonic() > end:
                    break
            write_json(path, best)
        mined += [Mined(*each) for each in json.loads(path.read_text(encoding="utf-8"))]
    return mined


def _chunks(sentences: dict[str, list[str]]) -> Iterator[tuple[str, str, list[str]]]:
    """The directions take turns. A style's sentences are shared out among its targets."""
    others = len(sentences) - 1
    for start in range(0, max(map(len, sentences.values())), _CHUNK * others):
        for turn, (source, target) in enumerate(permutations(sentences, 2)):
            if texts := sentences[source][start + turn % others : start + _CHUNK * others : others]:
                yield source, target, texts


def _best_rewrites(
    teacher: Teacher, prepared: PreparedFolder, texts: list[str], source: str, target: str
) -> Iterator[Mined]:
    found = teacher(texts, prepared.styles.index(source), prepared.styles.index(target), _CANDIDATES)
    cases = [(request, each) for request, own in found for each in own if each.keys != request.keys]
    weights, best = fitted_weights("masked"), dict[str, Mined]()
    for (request, candidate), features in zip(
        cases, corpus_features(cases, prepared.preprocessor.scorers), strict=True
    ):
        score = log_acceptance(features, weights)
        is_better = request.text not in best or score > best[request.text].score
        if is_better and not looks_like_formula(candidate.text):
            best[request.text] = Mined(source, target, request.text, candidate.text, score)
    yield from best.values()


def select_pairs(mined: Sequence[Mined], wanted: int, form: TextForm, seed: int) -> list[Pair]:
    """The best of each direction, in equal numbers. A teacher's favourite words count against a rewrite."""
    directions = sorted({(each.source_style, each.target_style) for each in mined})
    singles = min(wanted * (1 - _JOINED_SHARE), _LARGEST_KEPT_SHARE * len(mined))
    pairs, rng = [], random.Random(seed)
    for direction in directions:
        own = [each for each in mined if (each.source_style, each.target_style) == direction]
        own = [each for each in own if not _repeats_a_word(each)]
        best = _penalising_reuse(own)[: math.ceil(singles / len(directions))]
        chosen = [
            {each.source_style: as_prose(each.source), each.target_style: as_prose(each.output)}
            for each in best
        ]
        two_way = chosen[: math.ceil(_TWO_WAY_SHARE * len(chosen))]
        pairs += two_way
        pairs += _joined(two_way, round(len(chosen) * _JOINED_SHARE / (1 - _JOINED_SHARE)), form, rng)
        pairs += (OneWayPair(pair, only_to=direction[0]) for pair in chosen[len(two_way) :])
    return pairs


def without_style(analyser: Preprocessor, sentences: Sequence[str]) -> list[str]:
    """The sentences with the least evidence of any style, from which an editor learns to leave some alone."""
    if not all(analyser.ranker.marked_styles):  # then one of the styles is the lack of any
        return []
    texts = [Candidate(text, analyser.keys_of(text)) for text in sentences]
    statistics, styles, evidence = analyser.scorers.statistics, range(len(analyser.styles)), {}
    for (text, keys, *_), scores in zip(texts, analyser.scorers.score(texts), strict=True):
        own = (style_evidence(keys, at, scores.log_odds(at), statistics) for at in styles)
        evidence[text] = max(own)
    weakest = sorted(evidence, key=evidence.__getitem__)[: int(_NO_STYLE_SHARE * len(texts))]
    return [text for text in weakest if evidence[text] < LEAST_EVIDENCE]


def _repeats_a_word(mined: Mined) -> bool:
    """A teacher fills each mask with its favourite, as in "clean and clean"."""
    return bool(repeated_words(*(word_keys(split_words(text)) for text in (mined.source, mined.output))))


def _penalising_reuse(mined: Sequence[Mined]) -> list[Mined]:
    uses: Counter[str] = Counter()
    scored = []
    for each in sorted(mined, key=lambda each: -each.score):
        old, new = (set(word_keys(split_words(text))) for text in (each.source, each.output))
        written = sorted(new - old) or [""]  # a deletion counts as a word of its own
        scored.append((each.score - _REUSE_COST * math.log2(1 + min(uses[word] for word in written)), each))
        uses.update(written)
    return [each for _, each in sorted(scored, key=lambda pair: -pair[0])]


def _joined(pairs: Sequence[Pair], count: int, form: TextForm, rng: random.Random) -> Iterator[Pair]:
    short = [
        pair for pair in pairs if all(len(split_words(text)) <= _LONGEST_CLAUSE for text in pair.values())
    ]
    joints: Collection[str] = english.CLAUSE_JOINTS if form.is_english else (", ",)
    for _ in range(count if len(short) > 1 else 0):
        (first, second), joint = rng.sample(short, 2), rng.choice(list(joints))
        yield {
            style: _without_stop(first[style]) + joint + _as_clause(second[style], form) for style in first
        }


def _without_stop(text: str) -> str:
    words = split_words(text)
    while len(words) > 1 and is_symbol(words[-1].text):
        words.pop()
    return text[: words[-1].end]


def _as_clause(text: str, form: TextForm) -> str:
    keeps_capital = form.is_english and english.is_pronoun(split_words(text)[0].text.lower())
    return text if keeps_capital else text[:1].lower() + text[1:]
