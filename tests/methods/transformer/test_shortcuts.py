"""The exact shortcuts give what the long way gives."""

import re

import pytest
import torch
from fairseq.sequence_generator import SequenceGenerator
from pytest import approx
from support import ENVIRONMENT, run

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.data.datasets import encoder_input
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.data.vocabulary import fairseq_dictionary
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.methods.transformer.config import GeneratorConfig
from mask_transformer_plugin.methods.transformer.ctranslate import CTranslateGreedy
from mask_transformer_plugin.methods.transformer.generator import StyleGenerator
from mask_transformer_plugin.methods.transformer.greedy import Greedy
from mask_transformer_plugin.methods.transformer.rewriter import GreedyGenerator, keep_to_text
from mask_transformer_plugin.methods.transformer.span_search import SpanSearch
from mask_transformer_plugin.nn.batching import pad_tokens
from mask_transformer_plugin.search.candidates import MaskSet, Request
from mask_transformer_plugin.search.mask_filling import masked_sentence
from mask_transformer_plugin.search.options import CTRANSLATE, TORCH
from mask_transformer_plugin.text.subwords import EOS
from mask_transformer_plugin.text.words import split_words


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return load_model(model_folder).rewriter


@pytest.fixture(scope="module")
def sentences(prepared):
    return list(PreparedFolder(prepared).split("valid").spread(40))


def fairseq_search(generator, subwords, **options):
    search = SequenceGenerator([generator], fairseq_dictionary(subwords), **{"beam_size": 1, **options})
    return keep_to_text(search, subwords)


@pytest.mark.parametrize(("trained", "limit"), [(True, 40), (True, 6), (False, 12)])
def test_greedy_decoding_matches_fairseq_in_tokens_and_scores(rewriter, sentences, trained, limit):
    subwords, generator = rewriter.preprocessor.subwords, rewriter.network
    if not trained:  # its drafts are wrong, and it seldom ends by itself
        generator = StyleGenerator(GeneratorConfig(16, 32, 2, 1, 2), fairseq_dictionary(subwords)).eval()
    rows = [sentence.masked_tokens(1 - sentence.style) for sentence in sentences]
    stock = fairseq_search(generator, subwords, max_len_b=limit, len_penalty=0.5)
    sample = {"net_input": encoder_input(rows)}
    drafted = [Greedy(generator, subwords)([row], [limit], scored=True)[0] for row in rows]
    for (wanted,), (found,), alone in zip(
        stock(sample),
        GreedyGenerator(stock, Greedy(generator, subwords)).generate(None, sample),
        drafted,
        strict=True,
    ):
        assert found["tokens"].tolist() == [*alone.tokens, EOS] == wanted["tokens"].tolist()
        assert found["score"] == approx(float(wanted["score"]), abs=1e-3)
        for scores in (found["positional_scores"].tolist(), alone.token_scores):
            assert scores == approx(wanted["positional_scores"].tolist(), abs=1e-3)


def test_ctranslate2_matches_torch_in_fp32_and_mostly_in_int8(rewriter, sentences, model_folder, negative):
    generator, subwords = rewriter.network, rewriter.preprocessor.subwords
    rows, limits = [each.masked_tokens(1 - each.style) for each in sentences], [5, 50] * (len(sentences) // 2)
    wanted = Greedy(generator, subwords)(rows, limits, scored=True)
    found = CTranslateGreedy(generator, subwords, "float32")(rows, limits, scored=True)
    assert [each.tokens for each in found] == [each.tokens for each in wanted]
    assert [sum(each.token_scores) for each in found[1::2]] == approx(
        [sum(each.token_scores) for each in wanted[1::2]], abs=0.01
    )
    exact, fast = (
        StyleTransfer.load(model_folder, device="cpu", engine=name) for name in (TORCH, CTRANSLATE)
    )
    pairs = zip(
        *(model.transfer(negative, "positive", decoding="plain") for model in (exact, fast)), strict=True
    )
    assert sum(first.text == second.text for first, second in pairs) >= 0.75 * len(negative)
    with pytest.raises(InputError, match="greedy decoding alone"):
        fast.transfer(negative, "positive")


def test_int8_does_not_overflow_on_a_cpu_without_vnni(model_folder, negative, tmp_path, monkeypatch):
    options = ["--model", model_folder, "--to=positive", "--decoding=plain", "--engine=ctranslate2"]
    options += ["--device=cpu"]
    arguments = {"cwd": tmp_path, "stdin": "\n".join(negative) + "\n"}
    own = run("mask-transformer", "transfer", *options, **arguments).stdout
    monkeypatch.setitem(ENVIRONMENT, "ONEDNN_MAX_CPU_ISA", "AVX2")
    assert run("mask-transformer", "transfer", *options, **arguments).stdout == own


def test_ctranslate2_leaves_torch_its_threads(rewriter):
    torch.set_num_threads(2)
    try:
        CTranslateGreedy(rewriter.network, rewriter.preprocessor.subwords)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_drafts_save_most_passes(rewriter, sentences):
    passes = []
    hook = rewriter.network.decoder.norm.register_forward_hook(lambda *_: passes.append(1))
    greedy = Greedy(rewriter.network, rewriter.preprocessor.subwords)
    written = [greedy([sentence.masked_tokens(1 - sentence.style)], [50])[0] for sentence in sentences]
    hook.remove()
    assert len(passes) < 0.6 * sum(len(each.tokens) + 1 for each in written)


@pytest.mark.parametrize(
    "options", [{"beam_size": 2}, {"min_len": 3}, {"no_repeat_ngram_size": 2}, {"temperature": 2}, {}]
)
def test_other_options_use_the_stock_search(rewriter, options):
    flags = type("Options", (), {"prefix_size": 0, "retain_dropout": False})
    search = fairseq_search(rewriter.network, rewriter.preprocessor.subwords, **options)
    generator = rewriter.fairseq_generator(flags, lambda: search)
    assert generator is search if options else isinstance(generator, GreedyGenerator)


def test_paths_that_share_a_cache_are_scored_as_if_alone(rewriter, sentences):
    """With two masks, and lengths mixed, a score is the sum over the fills and what closes each."""
    subwords = rewriter.preprocessor.subwords
    masked = [
        masked_sentence(
            Request.from_stored(sentence, 0, subwords), MaskSet(frozenset([index % 2, 3])), subwords
        )
        for index, sentence in enumerate(sentences)
    ]
    search, checked = SpanSearch(rewriter.network, rewriter.preprocessor.subwords, 4), 0
    for sentence, found in zip(masked, search(masked, [0] * len(masked)), strict=True):
        assert [each.tokens for each in search([sentence], [0])[0]] == [each.tokens for each in found]
        for tokens, score, _ in found:
            inputs, ahead, total = sentence.masked_tokens(0), 1, 0.0
            logits, _ = rewriter.network(pad_tokens([inputs]), None, pad_tokens([[EOS, *tokens]]))
            for token, chances in zip([*tokens, EOS], logits[0].log_softmax(dim=-1), strict=True):
                is_free = rewriter.preprocessor.subwords.pieces[inputs[ahead]] == "<mask>"
                total += chances[token].item() * is_free
                ahead += 2 * (token == inputs[ahead + 1]) if is_free else 1
            assert score == approx(total, abs=1e-3) and ahead == len(inputs)
            checked += 1
    assert checked >= len(masked)


def test_the_span_search_scores_each_fill_and_its_closing_token_as_the_generator_does(rewriter):
    preprocessor, generator = rewriter.preprocessor, rewriter.network
    (sentence,) = preprocessor.mask([split_words("The soup was awful, Zoë.")], 0)
    masked = sentence._replace(flags=[index == 3 for index in range(len(sentence.words))])
    (found,) = SpanSearch(generator, preprocessor.subwords, beam=4)([masked], [1])
    assert len({tuple(each.tokens) for each in found}) == 4
    before, after = (sum(map(len, words)) for words in (sentence.words[:3], sentence.words[4:]))
    for tokens, score, _ in found:
        assert re.fullmatch("The soup was.*, Zoë.", preprocessor.subwords.decode(tokens))
        logits, _ = generator(pad_tokens([masked.masked_tokens(1)]), None, pad_tokens([[EOS, *tokens]]))
        chosen = logits[0].log_softmax(dim=-1)[torch.arange(len(tokens)), tokens]
        assert score == pytest.approx(chosen[before : len(tokens) - after + 1].sum().item(), abs=1e-3)
