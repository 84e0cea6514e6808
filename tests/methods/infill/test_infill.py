"""The mechanics of AC-MLM and of soft sampling, on a tiny random encoder."""

import math
import sys
from dataclasses import replace
from statistics import fmean

import pytest
import torch
from pytest import approx
from support import build_trainer, parse_training, same_weights, snapshot, tiny_infill

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.inference.model_folder import Model
from mask_transformer_plugin.methods.infill.encoder import load_encoder
from mask_transformer_plugin.methods.infill.infiller import Infiller, mean_over_pieces
from mask_transformer_plugin.methods.infill.lexicon import FIRST_WORD, NOTHING, Lexicon
from mask_transformer_plugin.methods.infill.piece_cnn import PieceCNN
from mask_transformer_plugin.methods.infill.rewriter import InfillRewriter, InfillSearch
from mask_transformer_plugin.methods.infill.soft_sampling import infill_loss, overuse_loss, soft_sample
from mask_transformer_plugin.text.words import split_words

SOFT_SAMPLING = ["--criterion", "style_discriminator", "--reconstruction-updates", 1, "--rounds", 2]


@pytest.fixture(scope="module")
def folder(prepared_three):
    return PreparedFolder(prepared_three)


def build(folder, encoder, *options):
    args = parse_training(folder.path, *tiny_infill(encoder), *options)
    return Infiller.from_encoder(args, folder.preprocessor, folder.split("train")).eval()


def sentence(folder, text, *masked):
    words = split_words(text)
    return folder.preprocessor.mask([words], 0)[0]._replace(flags=[i in masked for i in range(len(words))])


def test_equation_10_weighs_the_classification_loss_by_eta():
    assert infill_loss(torch.tensor(3.0), torch.tensor(0.5), eta=4).item() == 5


def test_equation_11_sharpens_the_distribution_as_tau_falls():
    logits = torch.tensor([[0.0, math.log(3)]])
    assert soft_sample(logits, 1)[0].tolist() == approx([1 / 4, 3 / 4])
    assert soft_sample(logits, 0.5)[0].tolist() == approx([1 / 10, 9 / 10])


def test_only_a_word_with_over_a_hundredth_of_the_fills_is_overused():
    loss = overuse_loss(torch.tensor([[0.25, 0.75]]), torch.tensor([[0.2, 0.001]]))
    assert loss.item() == approx(0.25 * math.log(20))


def test_equation_8_puts_a_certain_fill_where_the_word_itself_would_stand():
    classifier = PieceCNN([(), (), (7,), (8, 9), (9,)], num_styles=3).eval()
    words, flags = torch.tensor([[2, 2, 4]]), torch.tensor([[False, True, False]])
    filled = classifier(words, flags, torch.eye(5)[[3]])
    assert torch.allclose(filled, classifier(torch.tensor([[2, 3, 4, 1, 1, 1]])), atol=1e-6)  # with padding
    assert not torch.allclose(filled, classifier(words), atol=1e-4)


def test_the_vector_of_a_word_is_the_mean_of_its_pieces():
    table = torch.tensor([[2.0], [4.0], [9.0]])
    assert mean_over_pieces(table, [(), (0, 1), (2,)]).tolist() == [[0], [3], [9]]


@pytest.mark.parametrize("frozen", [0, 1])
def test_each_style_has_an_attribute_and_sharing_frozen_layers_changes_nothing(folder, tiny_encoder, frozen):
    model = build(folder, tiny_encoder, "--frozen-layers", frozen).double()  # rounding depends on the batch
    torch.nn.init.normal_(model.attributes)
    torch.nn.init.zeros_(model.word_bias)
    inputs = model.lexicon.encoder_input([sentence(folder, "the soup was cold .", 1, 3)])
    together = model.logits_for_styles(inputs["pieces"], inputs["owners"], torch.tensor([[0], [1], [2]]))
    assert together.shape == (3, 2, len(model.lexicon.words))  # the head runs on the masks alone
    for style in range(3):
        assert torch.allclose(together[style], model(**inputs | {"styles": torch.tensor([style])})[0])
        assert not torch.allclose(together[style], together[style - 1], atol=1e-3)


def test_text_that_looks_like_the_mask_token_stays_text(folder, tiny_encoder):
    lexicon = build(folder, tiny_encoder).lexicon
    assert lexicon.scheme.mask not in lexicon.pieces(" [MASK]")


def test_a_stretch_between_masks_is_encoded_whole_in_a_script_without_spaces(folder, tiny_encoder):
    from tokenizers import Tokenizer, models, pre_tokenizers

    pieces = ["<unk>", "▁", *"料理はとても悪い。", "▁料理", "とても"]  # split as XLM-R does
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    scheme = replace(load_encoder(str(tiny_encoder))[1], tokenizer=tokenizer.to_str(), mask=len(pieces))
    found = Lexicon(scheme, [], folder.preprocessor).masked_pieces(sentence(folder, "料理はとても悪い。", 6))
    assert [[*pieces, "<mask>"][at] for at in found] == "▁料理 は とても <mask> ▁ い 。".split()


@pytest.mark.parametrize("order", ["one-by-one", "together"])
@pytest.mark.parametrize("sampling", [{}, {"temperature": 50.0}])
def test_fills_are_whole_corpus_words_and_the_rest_is_untouched(folder, tiny_encoder, order, sampling):
    model = build(folder, tiny_encoder, "--fill-order", order)
    # The second is longer than the encoder takes.
    texts = ["Zoë 😀 was cold at №5", " ".join(["unbelievably"] * 9) + " cold Zoë"]
    sentences = [sentence(folder, texts[0], 3), sentence(folder, texts[1], 9)]
    for text, found in zip(texts, InfillSearch(model, 5, **sampling)(sentences, [2, 1]), strict=True):
        allowed = {" ".join(text.replace("cold", word).split()) for word in model.lexicon.words}
        assert len(found) == 5
        assert {folder.preprocessor.subwords.decode(each.tokens) for each in found} <= allowed


@pytest.mark.parametrize(
    ("text", "at", "fill", "filled"),
    [("awful😡", 1, "soup", "awful soup"), ("(awful", 0, "soup", "soup awful"), ("很差", 1, "好", "很好")],
)
def test_a_fill_is_spaced_as_its_script_needs(folder, tiny_encoder, text, at, fill, filled):
    lexicon = Lexicon(load_encoder(str(tiny_encoder))[1], [fill], folder.preprocessor)
    words = lexicon.fill(sentence(folder, text).words, at, FIRST_WORD)
    assert folder.preprocessor.subwords.decode(token for word in words for token in word) == filled


def test_no_word_fills_two_masks_and_a_sentence_never_vanishes(folder, tiny_encoder):
    model = build(folder, tiny_encoder)
    decode = folder.preprocessor.subwords.decode
    with torch.no_grad():
        model.word_bias[:, 20] += 100
        (best,) = InfillSearch(model)([sentence(folder, "x y z", 0, 2)], [1])[0]
        assert decode(best.tokens).split().count(model.lexicon.words[20]) == 1
        model.word_bias[:, NOTHING] += 200
        (best,) = InfillSearch(model)([sentence(folder, "x y z", 0, 1, 2)], [1])[0]
    assert decode(best.tokens) == model.lexicon.words[20]


def test_variety_favours_the_rarer_of_two_equally_likely_words(folder, tiny_encoder):
    model = build(folder, tiny_encoder)
    with torch.no_grad():
        model.word_vectors.zero_()
        model.word_bias[1, [20, 21]] = torch.tensor([100.1, 100.0])
        model.commonness[1, [20, 21]] = torch.tensor([3.0, 1.0])
    for variety, word in [(0, 20), (0.5, 21)]:
        model.config = replace(model.config, variety=variety)
        (best,) = InfillSearch(model)([sentence(folder, "x", 0)], [1])[0]
        assert folder.preprocessor.subwords.decode(best.tokens) == model.lexicon.words[word]


def test_guided_decoding_and_its_constraints_work_with_an_infiller(folder, tiny_encoder):
    rewriter = InfillRewriter(build(folder, tiny_encoder), folder.preprocessor)
    model = StyleTransfer(Model("infill", rewriter, longest_sentence=20, history=[]))
    texts = read_lines(folder.path.with_name("corpus") / "valid.negative.txt")[:12]
    weak, strong = (
        model.transfer(texts, "neutral", source_style="negative", strength=each) for each in (0, 1)
    )
    assert fmean(each.confidence for each in weak) < fmean(each.confidence for each in strong)
    assert all(each.edits and not each.flagged for each in strong)
    (result,) = model.transfer(
        ["Zoë said the soup was awful."], "positive", source_style="negative", strength=1, keep=["soup"]
    )
    assert "Zoë" in result.text and "soup" in result.text and "awful" not in result.text


def test_soft_sampling_moves_the_upper_layers_and_not_the_classifier(prepared_three, tiny_encoder):
    options = [*SOFT_SAMPLING, "--frozen-layers", 1]
    trainer, batches = build_trainer(prepared_three, *options, model=tiny_infill(tiny_encoder))
    model, criterion = trainer.get_model(), trainer.get_criterion()
    lower, upper = model.encoder.model.bert.encoder.layer
    assert "style_loss" not in trainer.train_step([next(batches)]) and not criterion.is_trained
    assert "style_loss" in trainer.train_step([next(batches)])
    before = [snapshot(part) for part in (lower, upper, criterion.classifier)]
    trainer.train_step([next(batches)])
    after = [snapshot(part) for part in (lower, upper, criterion.classifier)]
    assert list(map(same_weights, before, after)) == [True, False, True]

    batch = next(batches)
    styles = batch["net_input"]["styles"]
    assert criterion.classifier.eval()(batch["words"]).argmax(dim=1).eq(styles).float().mean() > 0.7
    model.zero_grad()
    criterion.attribute_loss(batch, model(**batch["net_input"])[0], (styles + 1) % 3).backward()
    assert model.attributes.grad.abs().sum() > 0


def test_a_process_with_no_batch_left_learns_nothing_from_its_dummy_batch(prepared_three, tiny_encoder):
    trainer, batches = build_trainer(prepared_three, *SOFT_SAMPLING, model=tiny_infill(tiny_encoder))
    for _ in range(2):
        trainer.train_step([next(batches)])
    trainer.task.load_dataset("valid")
    trainer.get_valid_iterator("valid")  # fairseq's dummy batch is now one of these
    shares = trainer.get_criterion().shares.clone()
    trainer.train_step([{}])
    assert trainer.get_num_updates() == 3
    assert shares.any() and trainer.get_criterion().shares.equal(shares)


def test_the_settings_of_mask_and_infill_are_available_by_name(prepared):
    args = parse_training(prepared, "--arch=mask_infill", "--criterion=style_discriminator", "--preset=paper")
    assert (args.encoder, args.frozen_layers) == ("google-bert/bert-base-uncased", 0)
    assert (args.overuse_weight, args.fill_order) == (0, "together")
    assert (args.lr, args.batch_size, args.reconstruction_updates / args.max_update) == ([2e-5], 32, 10 / 16)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--frozen-layers", 2], "from 0 to 1 for"),
        (["--tau", 0], "--tau above 0"),
        (["--fill-order", "random"], "one-by-one or together"),
        (["--discriminator", "conditional"], "whose classifier is a CNN"),
    ],
)
def test_bad_options_are_named(prepared_three, tiny_encoder, options, cause):
    with pytest.raises(InputError, match=cause):
        build_trainer(prepared_three, *SOFT_SAMPLING, *options, model=tiny_infill(tiny_encoder))


def test_a_missing_encoder_or_library_is_named(folder, tiny_encoder, tmp_path, monkeypatch):
    saved = build(folder, tiny_encoder).config
    with pytest.raises(InputError, match="cannot load .* as a masked language model"):
        load_encoder(str(tmp_path))
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(InputError, match="pip install transformers"):
        Infiller(saved, folder.preprocessor)
    with pytest.raises(InputError, match="pip install transformers"):
        load_encoder(str(tmp_path))
