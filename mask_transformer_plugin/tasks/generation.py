"""What stands in for fairseq's sequence generator in fairseq-generate and fairseq-interactive."""

import logging
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairseq.sequence_generator import SequenceGenerator

from ..data.datasets import Batch
from ..data.preprocessor import Preprocessor
from ..data.sentence import Sentence
from ..decoding.controls import DEFAULT_STRENGTH, Controls
from ..decoding.ctranslate import ENGINE_LIMIT, CTranslateGreedy, engine_for
from ..decoding.decoder import FLAGGED_BELOW, Decoder, plain_plan
from ..decoding.greedy import Greedy
from ..decoding.hypothesis import Output, Request
from ..decoding.search import keep_to_text, plain_search
from ..errors import InputError
from ..models.generator import StyleGenerator
from ..models.infiller import Infiller
from ..text.lines import read_lines
from ..text.marks import take_marks
from ..text.subwords import EOS, PAD
from ..text.words import Word
from .config import MaskedStyleTransferConfig
from .stock_search import GreedyGenerator, Hypotheses, SeededBySentence, as_fairseq, is_plain_greedy

logger = logging.getLogger(__name__)


class Generation:
    """Turns fairseq's options and batches into requests for the decoder, and its outputs into fairseq's."""

    eos = EOS

    def __init__(self, cfg: MaskedStyleTransferConfig, preprocessor: Preprocessor) -> None:
        self._cfg, self._preprocessor = cfg, preprocessor
        keep, add, ban = map(_read_list, (cfg.keep_file, cfg.add_file, cfg.ban_file))
        self._controls = Controls(preprocessor, cfg.decoding, cfg.strength, keep=keep, add=add, ban=ban)
        self._typed: dict[tuple[int, ...], Request] = {}
        self._decoder: Decoder | None = None
        self._nbest = 1

    def build(
        self, models: Sequence[StyleGenerator | Infiller], options: Any, stock: Callable[[], Any]
    ) -> Any:
        """The generator for these options. `stock` builds fairseq's own."""
        search: Any = self
        subwords = self._preprocessor.subwords
        engine = engine_for(self._cfg.engine, models[0], subwords)
        if self._needs_decoder(models):
            self._start(models, options, engine)
        elif isinstance(search := stock(), SequenceGenerator):
            keep_to_text(search, subwords)
            if is_plain_greedy(search, options):
                return GreedyGenerator(search, engine or Greedy(search.model.single_model, subwords))
        if engine and (search is not self or self._controls.guided or options.beam > 1):
            raise InputError(ENGINE_LIMIT)
        is_sampled = options.sampling and not options.score_reference
        return SeededBySentence(search, self._cfg.seed) if is_sampled else search

    def _needs_decoder(self, models: Sequence[StyleGenerator | Infiller]) -> bool:
        """If not, fairseq's own generator does the work, with all its options."""
        controls = self._controls
        has_wishes = controls.strength != DEFAULT_STRENGTH or controls.has_word_lists or self._cfg.marked
        return isinstance(models[0], Infiller) or controls.guided or has_wishes

    def _start(
        self, models: Sequence[StyleGenerator | Infiller], options: Any, engine: CTranslateGreedy | None
    ) -> None:
        model, guided = models[0], self._controls.guided
        unsupported = {
            "several checkpoints in --path": len(models) > 1,
            "--score-reference": options.score_reference,
            "--prefix-size": options.prefix_size > 0,
            "--constraints": options.constraints,
            "--sampling-topp": options.sampling_topp > 0,
            "--sampling": options.sampling and not isinstance(model, Infiller),
        }
        if guided and options.sampling:
            raise InputError("--sampling is for plain decoding; guided decoding has a search of its own")
        for name, given in unsupported.items():
            if given:
                raise InputError(
                    f"{name} needs the Mask Transformer's plain decoding, "
                    "without --strength, --marked or a word file"
                )
        plain = plain_search(
            model,
            self._preprocessor.subwords,
            1 if guided else options.beam,
            engine=engine,
            scored=True,
            temperature=options.temperature if options.sampling else None,
            top_k=options.sampling_topk,
        )
        self._controls.beam, self._nbest = options.beam, options.nbest
        self._decoder = Decoder(model, self._preprocessor, self._controls, plain)

    def read_typed(self, lines: Sequence[str]) -> list[list[int]]:
        """The generator's input for each line. Only that reaches `generate`, so it is the request's key."""
        preprocessor, rows = self._preprocessor, []
        texts = [take_marks(line) if self._cfg.marked else (line, []) for line in lines]
        words = [preprocessor.form.words(text) for text, _ in texts]
        sentences = preprocessor.mask(words, preprocessor.style_index(self._cfg.source_style))
        self._typed = {}
        for (text, marks), own, sentence in zip(texts, words, sentences, strict=True):
            target = preprocessor.style_index(self._cfg.target_style)
            target = preprocessor.other_style(sentence.style) if target is None else target
            request = self._controls.request(self._controls.find(text, marks), own, sentence, target)
            row = plain_plan(request, self._controls.strength).apply(sentence).masked_tokens(target)
            while self._decoder and self._typed.setdefault(tuple(row), request) != request:
                row.append(EOS)  # which is never printed
            rows.append(row)
        return rows

    def generate(self, models: Any, sample: Batch, **unused: Any) -> Hypotheses:
        assert self._decoder is not None
        if "transfers" in sample:
            requests = list(
                map(self._stored_request, sample["transfers"].sentences, sample["transfers"].targets)
            )
        else:
            requests = [
                self._typed[tuple(row[row.ne(PAD)].tolist())] for row in sample["net_input"]["src_tokens"]
            ]
        outputs = self._decoder(requests, self._nbest)
        if self._controls.guided:
            outputs = self._decoder.with_confidence(requests, outputs)
            for request, (best, *_) in zip(requests, outputs, strict=True):
                if request.keys and (best.confidence or 0) < FLAGGED_BELOW:
                    text = self._preprocessor.subwords.decode(request.sentence.tokens())
                    logger.warning("not transferred: %s", text)
        return [[as_fairseq([*each.tokens, EOS], _score(each)) for each in own] for own in outputs]

    def _stored_request(self, sentence: Sentence, target: int) -> Request:
        subwords, text, words = self._preprocessor.subwords, "", []
        for tokens in sentence.words:
            word, spaced = subwords.decode(tokens), subwords.is_spaced(tokens)
            text += " " * (spaced and bool(text)) + word
            words.append(Word(word, len(text) - len(word), len(text), spaced))
        return self._controls.request(self._controls.find(text), words, sentence, target)


def _score(output: Output) -> float:
    return output.score if output.confidence is None else math.log(max(output.confidence, sys.float_info.min))


def _read_list(path: str | None) -> list[str]:
    return [line.strip() for line in read_lines(Path(path)) if line.strip()] if path else []
