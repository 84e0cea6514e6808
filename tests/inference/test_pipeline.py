"""The pipeline around searches, scorers and rerankers of the tests' own."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support import STORED

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.inference.model_folder import Model
from mask_transformer_plugin.search.candidates import Candidate
from mask_transformer_plugin.search.rewriter import Reranker, Rewriter
from mask_transformer_plugin.text.words import split_words, word_keys

SOURCE = "The soup was awful."
OUTPUTS = ["The soup was fine.", "The soup was good.", "The soup was marvellous."]


class AwfulIsNegative:
    """A `StyleScorer`."""

    def __init__(self):
        self.seen = []

    def score(self, texts):
        self.seen += [each.text for each in texts]
        chances = [0.1 if "awful" in each.keys else 0.8 for each in texts]
        return [SimpleNamespace(styles=[math.log(1 - chance), math.log(chance)]) for chance in chances]


class Fixed(Rewriter):
    def __init__(self, analyser, texts, confidence):
        self.analyser, self.asked_for = analyser, []
        self._candidates = [
            Candidate(text, tuple(word_keys(split_words(text))), confidence=confidence) for text in texts
        ]

    def __call__(self, requests, options):
        self.asked_for.append(options.nbest)
        return [self._candidates[: options.nbest] for _ in requests]


class LongestFirst(Reranker):
    def __init__(self, limit=math.inf):
        self._limit = limit

    def candidates_wanted(self, options):
        return 3

    def __call__(self, requests, candidates, options):
        allowed = [[each for each in own if len(each.text) <= self._limit] for own in candidates]
        return [sorted(own, key=lambda each: -len(each.text)) for own in allowed]


@pytest.fixture(scope="module")
def analyser():
    return PreparedFolder(STORED / "v1" / "prepared").preprocessor


@pytest.fixture
def rewriter_of(analyser):
    own = replace(analyser, scorers=replace(analyser.scorers, style=AwfulIsNegative()))
    return lambda texts, confidence=None: Fixed(own, texts, confidence)


def transfer(rewriter, text=SOURCE, **options):
    return StyleTransfer(Model("fixed", rewriter, 20, [])).transfer([text], "positive", **options)[0]


def test_a_new_style_scorer_reads_the_typed_text_and_decides_the_style_and_the_confidence(rewriter_of):
    rewriter = rewriter_of(OUTPUTS)
    result = transfer(rewriter, "The  soup was <b>awful</b>. We hated it.")
    assert (result.text, result.confidence) == ("The  soup was <b>fine</b>. We hated it.", 0.8)
    assert rewriter.analyser.scorers.style.seen == [SOURCE, "We hated it.", OUTPUTS[0]]


def test_the_confidence_is_that_of_the_text_that_is_returned(rewriter_of):
    assert transfer(rewriter_of(OUTPUTS, confidence=0.99)).confidence == 0.99
    result = transfer(rewriter_of(["The soup was <unk>."], confidence=0.99))  # which splicing leaves out
    assert (result.text, result.confidence, result.flagged) == (SOURCE, 0.1, True)


@pytest.mark.parametrize("nbest", [1, 2, 4])
def test_a_reranker_gets_the_candidates_that_it_wants_and_orders_them(rewriter_of, nbest):
    rewriter = rewriter_of(OUTPUTS)
    rewriter.reranker = LongestFirst()
    best = transfer(rewriter, nbest=nbest)
    assert [each.text for each in (best, *best.alternatives)] == [OUTPUTS[2], *OUTPUTS[:2]][:nbest]
    assert rewriter.asked_for == [max(3, nbest)]


def test_plain_decoding_is_not_reranked(rewriter_of):
    rewriter = rewriter_of(OUTPUTS)
    rewriter.reranker = LongestFirst()
    assert transfer(rewriter, decoding="plain").text == OUTPUTS[0] and rewriter.asked_for == [1]


def test_a_sentence_whose_candidates_are_all_dropped_stays_and_is_flagged(rewriter_of):
    rewriter = rewriter_of(OUTPUTS)
    rewriter.reranker = LongestFirst(limit=5)
    result = transfer(rewriter)
    assert (result.text, result.edits, result.flagged) == (SOURCE, [], True)


class QuickFirst(Fixed):
    good_enough = 0.6

    def __init__(self, analyser, quality):
        super().__init__(analyser, OUTPUTS[1:], None)
        self.reranker, self._quality = LongestFirst(), quality

    def quick_candidates(self, requests, options):
        quick = Candidate(OUTPUTS[0], tuple(word_keys(split_words(OUTPUTS[0]))), quality=self._quality)
        return [[quick] for _ in requests]


@pytest.mark.parametrize(
    ("quality", "options", "wanted"),
    [(0.6, {}, 0), (0.59, {}, 2), (0.9, {"beam": 5}, 2), (0.9, {"strength": 1}, 2), (0.9, {"nbest": 2}, 0)],
)
def test_a_good_quick_candidate_spares_the_full_search(rewriter_of, quality, options, wanted):
    rewriter = QuickFirst(rewriter_of([]).analyser, quality)
    assert transfer(rewriter, **options).text == OUTPUTS[wanted]


@pytest.mark.parametrize(("options", "width"), [({}, 4), ({"beam": 7}, 7), ({"strength": 1}, 5)])
def test_a_method_s_narrower_beam_only_follows_the_quick_search(rewriter_of, monkeypatch, options, width):
    rewriter, seen = QuickFirst(rewriter_of([]).analyser, 0.1), []
    rewriter.fallback_beam = 4
    monkeypatch.setattr(
        QuickFirst, "__call__", lambda self, requests, given: seen.append(given.width) or [[]]
    )
    transfer(rewriter, **options)
    assert seen == [width]


def test_alternatives_come_from_the_full_search(rewriter_of):
    best = transfer(QuickFirst(rewriter_of([]).analyser, 0.9), nbest=2)
    assert [each.text for each in best.alternatives] == [OUTPUTS[2]]


@pytest.mark.parametrize(("quick", "order"), [(0.5, [0, 1, 2]), (0.3, [1, 0, 2]), (0.1, [1, 2, 0])])
def test_a_quick_candidate_competes_with_the_full_search_s_and_is_judged_once(rewriter_of, quick, order):
    qualities, judged = dict(zip(OUTPUTS, (quick, 0.4, 0.2), strict=False)), []

    class ByQuality(LongestFirst):
        def __call__(self, requests, candidates, options):
            judged.extend(each.text for own in candidates for each in own)
            return [[each._replace(quality=qualities[each.text]) for each in own] for own in candidates]

    class Both(Fixed):
        quick_candidates = QuickFirst.quick_candidates

    rewriter = Both(rewriter_of([]).analyser, OUTPUTS[:3], None)
    rewriter.reranker, rewriter._quality = ByQuality(), None
    best = transfer(rewriter, nbest=3)
    assert [each.text for each in (best, *best.alternatives)] == [OUTPUTS[at] for at in order]
    assert judged == list(OUTPUTS[:3])


def test_a_poor_quick_candidate_is_better_than_none(rewriter_of, monkeypatch):
    monkeypatch.setattr(QuickFirst, "__call__", lambda self, requests, options: [[] for _ in requests])
    assert transfer(QuickFirst(rewriter_of([]).analyser, 0.1)).text == OUTPUTS[0]
