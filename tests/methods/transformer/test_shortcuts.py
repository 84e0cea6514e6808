"""The exact shortcuts give what the long way gives."""

import os
import random
import subprocess
import sys

import pytest
import torch
from fairseq.sequence_generator import SequenceGenerator
from mask_transformer_plugin.methods.transformer.fairseq_search import is_plain_greedy
from pytest import approx
from support import ENVIRONMENT, run

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.data.datasets import encoder_input
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.data.vocabulary import fairseq_dictionary
from mask_transformer_plugin.inference.model_folder import load_model
from mask_transformer_plugin.inference.workers import shared_among
from mask_transformer_plugin.methods.transformer.config import GeneratorConfig
from mask_transformer_plugin.methods.transformer.ctranslate import CTranslateGreedy
from mask_transformer_plugin.methods.transformer.generator import StyleGenerator
from mask_transformer_plugin.methods.transformer.greedy import Greedy
from mask_transformer_plugin.methods.transformer.rewriter import GreedyGenerator, keep_to_text
from mask_transformer_plugin.methods.transformer.span_search import SpanSearch
from mask_transformer_plugin.nn.batching import batches_by_length, pad_tokens
from mask_transformer_plugin.nn.top_tokens import top_tokens
from mask_transformer_plugin.search.candidates import Plan
from mask_transformer_plugin.search.options import ENGINES
from mask_transformer_plugin.text.subwords import EOS


@pytest.fixture(scope="module")
def loaded(model_folder):
    return load_model(model_folder)


@pytest.fixture(scope="module")
def sentences(prepared):
    return list(PreparedFolder(prepared).split("valid").spread(40))


def fairseq_search(generator, subwords, **options):
    search = SequenceGenerator([generator], fairseq_dictionary(subwords), **{"beam_size": 1, **options})
    return keep_to_text(search, subwords)


@pytest.mark.parametrize("size", [100, 1024, 1031])
@pytest.mark.parametrize("count", [1, 5])
def test_top_tokens_are_torch_s(size, count):
    logits = torch.randn(50, size)
    logits[0, -1], logits[1, :count] = 9, 9 + torch.arange(count)  # in the tail; all in one block
    assert all(map(torch.equal, top_tokens(logits, count), logits.topk(count)))


@pytest.mark.parametrize(("trained", "limit"), [(True, 40), (True, 6), (False, 12)])
def test_greedy_decoding_gives_fairseq_s_tokens_and_scores(loaded, sentences, trained, limit):
    subwords, generator = loaded.preprocessor.subwords, loaded.generator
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
        assert found["tokens"].tolist() == alone.tokens == wanted["tokens"].tolist()
        assert found["score"] == approx(float(wanted["score"]), abs=1e-3)
        for scores in (found["positional_scores"].tolist(), alone.scores):
            assert scores == approx(wanted["positional_scores"].tolist(), abs=1e-3)


def test_ctranslate2_gives_torch_s_outputs_in_fp32_and_most_of_them_in_int8(
    loaded, sentences, model_folder, negative
):
    generator, subwords = loaded.generator, loaded.preprocessor.subwords
    rows, limits = [each.masked_tokens(1 - each.style) for each in sentences], [5, 50] * (len(sentences) // 2)
    wanted = Greedy(generator, subwords)(rows, limits, scored=True)
    found = CTranslateGreedy(generator, subwords, "float32")(rows, limits, scored=True)
    assert [each.tokens for each in found] == [each.tokens for each in wanted]
    assert [sum(each.scores) for each in found[1::2]] == approx(
        [sum(each.scores) for each in wanted[1::2]], abs=0.01
    )
    exact, fast = (StyleTransfer.load(model_folder, device="cpu", engine=name) for name in ENGINES)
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


def test_ctranslate2_leaves_torch_its_threads(loaded):
    torch.set_num_threads(2)
    try:
        CTranslateGreedy(loaded.generator, loaded.preprocessor.subwords)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_drafts_save_most_passes(loaded, sentences):
    passes = []
    hook = loaded.generator.decoder.norm.register_forward_hook(lambda *_: passes.append(1))
    greedy = Greedy(loaded.generator, loaded.preprocessor.subwords)
    written = [greedy([sentence.masked_tokens(1 - sentence.style)], [50])[0] for sentence in sentences]
    hook.remove()
    assert len(passes) < 0.6 * sum(len(each.tokens) for each in written)


@pytest.mark.parametrize(
    "options", [{"beam_size": 2}, {"min_len": 3}, {"no_repeat_ngram_size": 2}, {"temperature": 2}, {}]
)
def test_other_options_stay_with_fairseq_s_search(loaded, options):
    flags = type("Options", (), {"prefix_size": 0, "retain_dropout": False})
    search = fairseq_search(loaded.generator, loaded.preprocessor.subwords, **options)
    assert is_plain_greedy(search, flags) == (not options)


def test_paths_that_share_a_cache_are_scored_as_if_alone(loaded, sentences):
    """With two masks, and lengths mixed, a score is the sum over the fills and what closes each."""
    masked = [Plan(frozenset([index % 2, 3])).apply(sentence) for index, sentence in enumerate(sentences)]
    search, checked = SpanSearch(loaded.generator, loaded.preprocessor.subwords, 4), 0
    for sentence, found in zip(masked, search(masked, [0] * len(masked)), strict=True):
        assert [each.tokens for each in search([sentence], [0])[0]] == [each.tokens for each in found]
        for tokens, score in found:
            inputs, ahead, total = sentence.masked_tokens(0), 1, 0.0
            logits, _ = loaded.generator(pad_tokens([inputs]), None, pad_tokens([[EOS, *tokens]]))
            for token, chances in zip([*tokens, EOS], logits[0].log_softmax(dim=-1), strict=True):
                is_free = loaded.preprocessor.subwords.pieces[inputs[ahead]] == "<mask>"
                total += chances[token].item() * is_free
                ahead += 2 * (token == inputs[ahead + 1]) if is_free else 1
            assert score == approx(total, abs=1e-3) and ahead == len(inputs)
            checked += 1
    assert checked >= len(masked)


def test_batches_hold_every_sentence_once_and_stop_at_a_new_length_when_large_enough():
    lengths = [random.Random(index).randint(0, 9) for index in range(300)]
    batches = list(batches_by_length(lengths, 200, enough=10))
    assert sorted(index for batch in batches for index in batch) == list(range(300))
    assert all(len({max(1, lengths[index]) for index in batch}) == 1 for batch in batches)


@pytest.mark.parametrize("options", [[], ["--decoding", "plain", "--engine", "ctranslate2"]])
def test_workers_give_one_process_s_lines(model_folder, corpus, command, tmp_path, options):
    lines = (corpus / "train.negative.txt").read_text().splitlines()[:101]
    (tmp_path / "in").write_text("\n".join(lines))
    line = [
        "transfer",
        "--model",
        model_folder,
        "--to",
        "positive",
        "--device",
        "cpu",
        *options,
        tmp_path / "in",
    ]
    assert command(*line, "--workers", 3).out == command(*line, "--workers", 1).out != "\n".join([*lines, ""])


def test_each_worker_takes_a_share_and_a_killed_one_is_named():
    parent = os.getpid()
    with shared_among(2, lambda texts: [(text, os.getpid() == parent) for text in texts]) as process:
        assert process(list(range(65))) == [(index, index % 2 == 0) for index in range(65)]
    with (
        pytest.raises(InputError, match="a worker was killed"),
        shared_among(2, lambda texts: texts if os.getpid() == parent else os._exit(9)) as process,
    ):
        process(list(range(65)))


_MANY_SHAPES = """
import sys, torch
from mask_transformer_plugin.cli.main import main
assert main(["mask", "--model", sys.argv[1], "--device", "cpu"]) == 0
with torch.inference_mode():
    for rows in [*range(1, 200), 1]:
        print("next shape", flush=True)
        torch.nn.LSTM(4, 4)(torch.ones(2, rows, 4))
"""


def test_a_filter_does_not_keep_a_kernel_for_every_shape_of_batch(model_folder, monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("ONEDNN_VERBOSE", "profile_create")
    command = [sys.executable, "-c", _MANY_SHAPES, str(model_folder)]
    log = subprocess.check_output(command, input="The soup was cold.\n", text=True)
    if ",rnn," not in log:
        pytest.skip("this build of torch does not run LSTMs by oneDNN")
    assert "cache_miss,cpu,rnn," in log.rpartition("next shape")[2]  # the first shape's was dropped
