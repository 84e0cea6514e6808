"""From texts to their sentences' versions: what the Python interface and its explanations are made from."""

from collections.abc import Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

from .data.sentence import Sentence
from .decoding.controls import Controls, Found
from .decoding.decoder import Decoder
from .decoding.edits import Edit, mask_edits, output_edits
from .decoding.hypothesis import Output, Plan, Request
from .decoding.search import plain_search
from .model_folder import Model
from .ranking.ranker import Verdict
from .text.sentences import split_sentences
from .text.words import Word, is_symbol, word_keys


class Piece(NamedTuple):
    """One sentence of a text."""

    words: list[Word]
    sentence: Sentence
    verdict: Verdict | None


class Version(NamedTuple):
    """One way of writing a piece."""

    plan: Plan
    masks: list[Edit]
    edits: list[Edit]
    confidence: float


class Rewritten(NamedTuple):
    piece: Piece
    request: Request
    versions: list[Version]  # best first, and at least one


def read_pieces(model: Model, sources: Sequence[str], style: int | None, *, judge: bool) -> list[list[Piece]]:
    """Each text's sentences, with the ranker's verdict if `judge` or if their style has to be guessed."""
    preprocessor, form = model.preprocessor, model.preprocessor.form
    texts = [
        [
            words
            for words in split_sentences(source, form.words(source), model.longest_sentence, form.clitics)
            if not all(is_symbol(word.text) for word in words)  # the generator would invent a sentence
        ]
        for source in sources
    ]
    rows = [words for own in texts for words in own]
    verdicts = preprocessor.ranker.read(list(map(word_keys, rows))) if judge or style is None else None
    pieces = starmap(Piece, zip_longest(rows, preprocessor.mask(rows, style, verdicts), verdicts or ()))
    return [[next(pieces) for _ in own] for own in texts]


def rewrite(
    model: Model, texts: Sequence[Found], controls: Controls, style: int | None, target: int, nbest: int
) -> list[list[Rewritten]]:
    preprocessor = model.preprocessor
    pieces = read_pieces(model, [found.text for found in texts], style, judge=controls.guided)
    cases = [(found, piece) for found, own in zip(texts, pieces, strict=True) for piece in own]
    requests = [
        controls.request(found, piece.words, piece.sentence, target, piece.verdict) for found, piece in cases
    ]
    plain = plain_search(
        model.generator, preprocessor.subwords, 1 if controls.guided else max(controls.beam, nbest)
    )
    decoder = Decoder(model.generator, preprocessor, controls, plain)
    outputs = decoder.with_confidence(requests, decoder(requests, nbest))

    def version(source: str, words: list[Word], request: Request, output: Output) -> Version:
        plan = output.plan
        assert output.confidence is not None
        if output.keys == request.keys and plan == Plan():
            return Version(plan, [], [], output.confidence)
        masks = mask_edits(source, words, [index in plan.words for index in range(len(words))], plan.gaps)
        text = preprocessor.subwords.decode(output.tokens)
        return Version(
            plan, masks, output_edits(source, words, text, preprocessor.form, request.kept), output.confidence
        )

    rewritten = (
        Rewritten(piece, request, [version(found.text, piece.words, request, output) for output in own])
        for (found, piece), request, own in zip(cases, requests, outputs, strict=True)
    )
    return [[next(rewritten) for _ in own] for own in pieces]
