"""From texts to their sentences' versions: what the Python interface and its explanations are made from."""

from collections.abc import Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

from .data.preprocessor import Preprocessor
from .data.sentence import Sentence
from .decoding.controls import Controls, Found
from .decoding.ctranslate import ENGINE_LIMIT, CTranslateGreedy
from .decoding.decoder import Decoder
from .decoding.edits import Edit, apply_edits, mask_edits, output_edits
from .decoding.hypothesis import Output, Plan, Request
from .decoding.search import plain_search
from .errors import InputError
from .model_folder import Model
from .ranking.ranker import Verdict
from .text.sentences import split_sentences
from .text.words import Word, word_keys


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
            # For symbols or a number alone, the generator would invent a sentence.
            if any(any(map(str.isalpha, source[word.start : word.end])) for word in words)
        ]
        for source in sources
    ]
    rows = [words for own in texts for words in own]
    verdicts = preprocessor.ranker.read(list(map(word_keys, rows))) if judge or style is None else None
    pieces = starmap(Piece, zip_longest(rows, preprocessor.mask(rows, style, verdicts), verdicts or ()))
    return [[next(pieces) for _ in own] for own in texts]


def rewrite(
    model: Model,
    texts: Sequence[Found],
    controls: Controls,
    style: int | None,
    target: int,
    nbest: int,
    engine: CTranslateGreedy | None,
) -> list[list[Rewritten]]:
    preprocessor = model.preprocessor
    pieces = read_pieces(model, [found.text for found in texts], style, judge=controls.guided)
    cases = [(found, piece) for found, own in zip(texts, pieces, strict=True) for piece in own]
    requests = [
        controls.request(found, piece.words, piece.sentence, target, piece.verdict) for found, piece in cases
    ]
    beam = 1 if controls.guided else max(controls.beam, nbest)
    if engine and (controls.guided or beam > 1):
        raise InputError(ENGINE_LIMIT)
    plain = plain_search(model.generator, preprocessor.subwords, beam, engine=engine)
    decoder = Decoder(model.generator, preprocessor, controls, plain)
    spliced = [
        [_splice(preprocessor, found.text, piece.words, request, output) for output in own]
        for (found, piece), request, own in zip(cases, requests, decoder(requests, nbest), strict=True)
    ]
    outputs = decoder.with_confidence(requests, [[output for output, _ in own] for own in spliced])
    rewritten = (
        Rewritten(
            piece,
            request,
            [
                Version(
                    output.plan, _masks(found.text, piece.words, output.plan), edits, output.confidence or 0.0
                )
                for output, (_, edits) in zip(judged, own, strict=True)
            ],
        )
        for (found, piece), request, judged, own in zip(cases, requests, outputs, spliced, strict=True)
    )
    return [[next(rewritten) for _ in own] for own in pieces]


def _masks(source: str, words: list[Word], plan: Plan) -> list[Edit]:
    return mask_edits(source, words, [index in plan.words for index in range(len(words))], plan.gaps)


def _splice(
    preprocessor: Preprocessor, source: str, words: list[Word], request: Request, output: Output
) -> tuple[Output, list[Edit]]:
    """The output as the user gets it, since splicing leaves out what it cannot make sound, and its edits."""
    if output.keys == request.keys:
        return output, []
    form = preprocessor.form
    edits = output_edits(source, words, preprocessor.subwords.decode(output.tokens), form, request.kept)
    start = min([words[0].start, *(edit.start for edit in edits[:1])])
    end = max([words[-1].end, *(edit.end for edit in edits[-1:])])
    keys = tuple(word_keys(form.words(apply_edits(source, edits, start, end))))
    return (output if keys == output.keys else output._replace(keys=keys, confidence=None)), edits
