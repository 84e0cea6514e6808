"""The editor's losses, examples, beam search and mining, each against values worked out independently."""

import math
import random
from itertools import product
from types import SimpleNamespace

import pytest
import torch
from tiny_editor import PAIRS, PREPARED, STYLES, pairs_file

from mask_transformer_plugin.corpus.pairs import OneWayPair, write_pairs
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.errors import InputError
from mask_transformer_plugin.inference.model_folder import find_model, load_model
from mask_transformer_plugin.methods.editor import beam_search as searching
from mask_transformer_plugin.methods.editor import mining
from mask_transformer_plugin.methods.editor.backbone import Tokens, load_backbone
from mask_transformer_plugin.methods.editor.beam_search import Query, beam_search
from mask_transformer_plugin.methods.editor.dataset import (
    IGNORED,
    Example,
    PairDataset,
    Rewrite,
    collate,
    half_edited,
    usable_pairs,
)
from mask_transformer_plugin.methods.editor.mining import Mined, select_pairs
from mask_transformer_plugin.methods.editor.network import Editor, EditorConfig
from mask_transformer_plugin.methods.editor.objective import EditorCriterion, edit_loss, rewriting_loss
from mask_transformer_plugin.methods.editor.scorer import EncoderScorer
from mask_transformer_plugin.nn.devices import training_autocast
from mask_transformer_plugin.text.form import TextForm, as_prose

KINDS = ["bart", "t5", "mbart", "mt5"]


def random_editor(folder):
    network = Editor.from_config(EditorConfig(str(folder), None, 2, STYLES, STYLES)).eval()
    for weight in network.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.05)
    return network


@torch.no_grad()
def log_probability(network, source, output, style, size=None):
    """By one pass over the whole output, with no cache and no padding."""
    tokens, row = network.tokens, torch.tensor([network.tokens.framed(source)])
    states = network.read(row, torch.ones_like(row)).states
    previous = torch.tensor([[*tokens.decoder_opening, *output]])
    logits = network(previous, states, torch.ones_like(row), torch.tensor([style]))[0]
    chances = logits[0, -len(output) - 1 :, :size].log_softmax(dim=1)
    return sum(chances[at, token].item() for at, token in enumerate([*output, tokens.end]))


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("i did n't like it , and i 'm sad .", "I didn't like it, and I'm sad."),
        ("it was $ 5 ( 20 % off ) !", "It was $5 (20% off)!"),
        ("a `` fresh '' salad", 'A "fresh" salad'),
        ("NEVER AGAIN, I SAID!", "Never again, I said!"),
        ("We met Dr. McCoy at .5 miles 😀", "We met Dr. McCoy at .5 miles 😀"),
        ("he said 'it was late'", "He said 'it was late'"),
        ("", ""),
    ],
)
def test_as_prose(text, prose):
    assert as_prose(text) == prose


def test_rewriting_loss_counts_a_new_token_twice_and_padding_not_at_all():
    logits = torch.tensor([[[0.5, 0.5], [0.25, 0.75], [0.9, 0.1]]]).log()
    loss = rewriting_loss(logits, torch.tensor([[1, 0, IGNORED]]), torch.tensor([[0, 1, 0]]))
    assert loss.item() == pytest.approx(math.log(2) + 2 * math.log(4))


def test_edit_loss_is_binary_cross_entropy_over_the_known_labels():
    logits, labels = torch.tensor([[[3.0, 4.0, 9.0]]]).log(), torch.tensor([[[1, 0, IGNORED]]])
    assert edit_loss(logits, labels).item() == pytest.approx(-math.log(3 / 4) - math.log(1 / 5))


@pytest.mark.parametrize("kind", KINDS)
def test_the_criterion_sums_its_three_losses(backbone, kind):
    network = random_editor(backbone(kind))
    for weight in [*network.style_head.parameters(), *network.edit_head.parameters()]:
        torch.nn.init.zeros_(weight)  # so that each of their labels costs log 2
    rewrites = [Rewrite([10, 11], [12, 13, 14], 0, 1), Rewrite([15, 16, 17, 18], [15, 16, 17, 18], 0, 0)]
    batch = collate([Example(each, None) for each in rewrites], network.tokens, 2)
    batch["is_new"].zero_()
    loss, size, log = EditorCriterion(SimpleNamespace())(network, batch)
    rewriting = -sum(
        log_probability(network, each.source, each.target, each.target_style) for each in rewrites
    )
    assert size == 2 and log["reconstruction_loss"] == pytest.approx(rewriting, rel=1e-4)
    assert loss.item() == pytest.approx(rewriting + (2 * 2 + 2 * 3 + 5) * math.log(2), rel=1e-4)


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_adapter_merges_quietly_into_a_backbone_with_an_output_layer_of_its_own(backbone):
    network = random_editor(backbone("t5"))
    head = network.backbone.get_output_embeddings()
    head.weight = torch.nn.Parameter(head.weight.flip(0), requires_grad=False)
    before = log_probability(network, [10, 11], [12, 13], 1)
    network.merge_adapter()
    assert log_probability(network, [10, 11], [12, 13], 1) == pytest.approx(before, abs=1e-3)


def test_the_criterion_gives_a_32_bit_loss_under_bf16(backbone):
    network, seen = random_editor(backbone()), set()
    network.backbone.get_encoder().layers[0].fc1.base_layer.register_forward_hook(
        lambda layer, inputs, output: seen.add(output.dtype)
    )
    batch = collate([Example(Rewrite([10, 11], [12, 13], 0, 1), None)], network.tokens, 2)
    with training_autocast(network.device, "bf16"):
        loss, _, _ = EditorCriterion(SimpleNamespace())(network, batch)
    assert seen == {torch.bfloat16} and loss.dtype == torch.float and loss.isfinite()


def test_a_batch_labels_replaced_tokens_and_the_token_after_an_insertion(backbone):
    rewrite = Rewrite([10, 11, 12], [10, 20, 12, 21], 0, 2)
    mixed = Rewrite([10, 12], [12], IGNORED, 1)
    batch = collate([Example(rewrite, mixed)], Tokens(load_backbone(str(backbone()))), 3)
    assert batch["tokens"].tolist() == [[0, 10, 11, 12, 2], [0, 10, 12, 2, 1]]
    assert batch["edits"][0].T.tolist() == [[-1, 0, 0, 0, 0], [-1] * 5, [-1, 0, 1, 0, 1]]
    assert batch["edits"][1].T.tolist() == [[-1] * 5, [-1, 1, 0, 0, -1], [-1] * 5]
    assert batch["previous"].tolist() == [[2, 0, 10, 20, 12, 21]]
    assert (batch["target"].tolist(), batch["is_new"].tolist()) == ([[10, 20, 12, 21, 2]], [[0, 1, 0, 1, 0]])


def test_a_half_edited_text_has_one_edit_left():
    rewrite = Rewrite([1, 2, 3, 4], [5, 2, 3, 6], 0, 1)
    found = {tuple(half_edited(rewrite, random.Random(seed)).source) for seed in range(9)}
    assert found == {(1, 2, 3, 6), (5, 2, 3, 4)}
    assert half_edited(Rewrite([1, 2, 3], [5, 2, 6], 0, 1), random.Random(0)) is None


def test_rows_with_a_held_out_text_or_only_one_are_not_trained_on(tmp_path):
    prepared = PreparedFolder(PREPARED)
    valid, test = (
        prepared.preprocessor.subwords.decode(prepared.split(name).tokens(0)) for name in ("valid", "test")
    )
    rows = [
        PAIRS[0],
        PAIRS[1] | {"negative": valid.upper()},
        PAIRS[2] | {"positive": test},
        {"negative": "So bad."},
    ]
    assert usable_pairs([pairs_file(tmp_path / "pairs.csv", rows)], prepared) == PAIRS[:1]


def test_the_dataset_has_each_wanted_direction_of_the_pairs_that_fit_and_differ(backbone):
    prepared, tokens = PreparedFolder(PREPARED), Tokens(load_backbone(str(backbone())))
    useless = [dict.fromkeys(STYLES, "The same."), PAIRS[0] | {"negative": "The soup was cold. " * 40}]
    sizes = [
        len(PairDataset(PAIRS[:3] + useless, prepared, tokens, each, 1)) for each in (STYLES, STYLES[:1])
    ]
    assert sizes == [6, 3]
    with pytest.raises(InputError, match="no pair to train on"):
        PairDataset(useless, prepared, tokens, STYLES, 1)


@pytest.mark.parametrize(("targets", "label"), [(STYLES, IGNORED), (["positive"], 1)])
def test_a_text_that_needs_no_change_is_in_the_target_style_only_if_there_is_one(backbone, targets, label):
    prepared, tokens = PreparedFolder(PREPARED), Tokens(load_backbone(str(backbone())))
    dataset = PairDataset(PAIRS + [dict.fromkeys(STYLES, "The same.")] * 20, prepared, tokens, targets, 1)
    extras = filter(None, (dataset[at].extra for at in range(len(dataset))))
    assert {each.source_style for each in extras if each.source == tokens.encode("The same.")} == {label}


@pytest.mark.parametrize("kind", KINDS)
def test_a_wide_beam_finds_what_brute_force_finds(backbone, kind, monkeypatch):
    for name, value in {"_HOPELESS": math.inf, "_LENGTH_RATIO": 0, "_LENGTH_EXTRA": 4}.items():
        monkeypatch.setattr(searching, name, value)
    network = random_editor(backbone(kind))
    torch.nn.init.zeros_(network.edit_head.weight)
    network.edit_head.bias.data = torch.tensor([1 / 3, 3.0]).log()  # copying costs 1/4 or 3/4 of the price
    others = dict.fromkeys(set(range(network.tokens.size)) - {10, 11, network.tokens.end}, math.inf)
    first, second = EncoderScorer(network).read([[10, 12, 13, 14], [11]])
    queries = [Query(first, 1, others), Query(second, 0, others | {10: 0.1})]
    outputs = [list(each) for length in (1, 2, 3) for each in product((10, 11), repeat=length)]
    found, size = beam_search(network, queries, 30, copy_cost=8), network.tokens.size
    for query, own, costs in zip(queries, found, [{10: 6, 11: 0}, {10: 0.1, 11: 2}], strict=True):
        scored = [
            (log_probability(network, query.source.tokens, each, query.target, size), each)
            for each in outputs
        ]
        scored.sort(key=lambda pair: sum(map(costs.get, pair[1])) - pair[0])
        assert [each.tokens for each in own] == [each for _, each in scored]
        assert [each.score for each in own] == pytest.approx([score for score, _ in scored], abs=1e-3)


def test_a_special_token_that_the_backbone_cannot_write_does_no_harm(backbone):
    pretrained = load_backbone(str(backbone()))
    pretrained.tokenizer.add_special_tokens({"mask_token": "<mask>"})
    network = Editor(EditorConfig("tiny", None, 0, STYLES, STYLES), pretrained).eval()
    network.backbone.final_logits_bias[0, [10, 2]] = torch.tensor([50.0, 100.0])
    (source,) = EncoderScorer(network).read([[11]])
    assert [each.tokens for each in beam_search(network, [Query(source, 1, {})], 1, 0)[0]] == [[10]]


@pytest.mark.parametrize("kind", ["bart", "t5"])
def test_text_that_looks_like_a_special_token_stays_text(backbone, kind):
    tokens = Tokens(load_backbone(str(backbone(kind))))
    assert tokens.end not in (ids := tokens.encode("a </s> b")) and tokens.decode(ids) == "a </s> b"
    assert tokens.can_write("é") == (kind == "bart")


def mined(thing, new, score, styles=STYLES):
    return Mined(*styles, f"the {thing} was odd .", f"the {thing} was {new} .", score)


def test_selection_takes_the_best_of_each_direction_and_charges_for_a_reused_word(monkeypatch):
    monkeypatch.setattr(mining, "_LARGEST_KEPT_SHARE", 0.25)
    forth = [mined("tea", "good", -0.1), mined("jam", "good", -0.15), mined("pie", "fine", -0.2)]
    back = [mined(f"bus {at}", "late", -5 - at, STYLES[::-1]) for at in range(5)]
    assert select_pairs(forth + back, 100, TextForm(), 1) == [  # a quarter of the rewrites
        {"negative": "The tea was odd.", "positive": "The tea was good."},
        {"positive": "The bus 0 was odd.", "negative": "The bus 0 was late."},
    ]
    chosen = select_pairs(forth + [mined("ham", "bad", -9)] * 5, 100, TextForm(), 1)
    assert [pair["positive"] for pair in chosen] == ["The tea was good.", "The pie was fine."]


def test_the_best_pairs_are_learnt_both_ways_and_joined_and_the_rest_only_towards_the_real_text():
    rewrites = [mined(f"dish {at}", f"good{at}", -at) for at in range(40)]
    first, second, joined, *rest = select_pairs(rewrites, 5, TextForm(), 1)
    assert [getattr(each, "only_to", None) for each in (first, second, joined, *rest)] == [
        *[None] * 3,
        *["negative"] * 3,
    ]
    assert (first["positive"], rest[0]["positive"]) == ("The dish 0 was good0.", "The dish 2 was good2.")
    assert joined in [
        {style: f"{one[style][:-1]}, t{other[style][1:]}" for style in STYLES}
        for one, other in ((first, second), (second, first))
    ]


def test_a_one_way_pair_is_learnt_in_its_direction_alone(backbone, tmp_path):
    prepared, tokens = PreparedFolder(PREPARED), Tokens(load_backbone(str(backbone())))
    write_pairs(tmp_path / "pairs.csv", STYLES, [OneWayPair(PAIRS[0], "negative"), PAIRS[1]])
    dataset = PairDataset(usable_pairs([tmp_path / "pairs.csv"], prepared), prepared, tokens, STYLES, 1)
    assert [tokens.decode(each.target) for each in dataset._rewrites] == [
        PAIRS[0]["negative"],
        PAIRS[1]["positive"],
        PAIRS[1]["negative"],
    ]


def test_the_sentences_with_the_least_evidence_are_taken_to_have_no_style():
    sentences = ["The soup was awful.", "The waiter was great."] * 25 + ["We sat by the window."]
    analyser = load_model(find_model("yelp")).rewriter.analyser
    assert mining.without_style(analyser, sentences) == ["We sat by the window."]
    assert mining.without_style(analyser, sentences[:2] * 30) == []


def test_mining_leaves_out_paired_sentences():
    prepared = PreparedFolder(PREPARED)
    free = mining.unpaired_sentences(prepared, [], 3, 1)
    rest = mining.unpaired_sentences(prepared, [{style: own[0].upper() for style, own in free.items()}], 2, 1)
    assert rest == {style: own[1:] for style, own in free.items()}


def test_mining_tries_every_direction_however_late_and_each_sentence_once(tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "_CHUNK", 1)
    monkeypatch.setattr(
        mining,
        "_best_rewrites",
        lambda _, __, texts, *styles: [Mined(*styles, text, "", 0) for text in texts],
    )
    sentences = {style: [f"{style}{at}" for at in range(4)] for style in "abc"}
    hurried = mining.rewrite_sentences(None, None, sentences, tmp_path, -1)
    assert ["".join(each[:2]) for each in hurried] == ["ab", "ac", "ba", "bc", "ca", "cb"]
    whole = mining.rewrite_sentences(None, None, sentences, tmp_path, None)
    assert sorted(each.source for each in whole) == sum(sentences.values(), [])
