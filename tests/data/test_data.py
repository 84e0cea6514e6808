import random
import shutil

import pytest

from mask_transformer_plugin.data.datasets import Example, Noise, ReconstructionDataset, collate
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.data.sentence import Sentence
from mask_transformer_plugin.data.vocabulary import PlainText
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.text.subwords import EOS, FIRST_STYLE, MASK, PAD
from mask_transformer_plugin.text.words import split_words

SENTENCE = Sentence(1, [[20], [21, 22], [23], [24], [25]], [0.3, 0.9, 0.8, 0.1, 0.2], [0, 1, 1, 0, 0])
CLEAN = [FIRST_STYLE + 1, 20, MASK, 24, 25, EOS]


def noisy(noise):
    return {tuple(noise.apply(SENTENCE, random.Random(seed))[1:-1]) for seed in range(2000)}


def test_one_mask_stands_for_a_run_of_whole_words():
    assert SENTENCE.masked_tokens(1) == Noise().apply(SENTENCE, random.Random(0)) == CLEAN


def test_word_dropout_drops_words_at_its_rate_but_never_the_mask():
    assert noisy(Noise(word_dropout=1)) == {(MASK,)}
    rng = random.Random(0)
    dropped = sum(len(CLEAN) - len(Noise(word_dropout=0.2).apply(SENTENCE, rng)) for _ in range(2000))
    assert dropped / (3 * 2000) == pytest.approx(0.2, abs=0.02)


def test_widening_takes_neighbours_or_the_next_by_score():
    wider = {(20, MASK, 24, 25), (MASK, 24, 25), (20, MASK, 25), (MASK, 25), (20, MASK), (MASK, 24, MASK)}
    assert noisy(Noise(mask_widening=0.6)) == wider | {(MASK,)}


def test_an_empty_mask_hides_nothing():
    expected = {
        (20, MASK, 24, 25),
        (MASK, 20, MASK, 24, 25),
        (20, MASK, 24, MASK, 25),
        (20, MASK, 24, 25, MASK),
    }
    assert noisy(Noise(empty_masks=1)) == expected


@pytest.mark.parametrize("limit", [9, (9, 1e6), (1e6, 9)])
def test_the_lower_limit_decides_which_sentences_are_too_long(prepared, limit):
    dataset = ReconstructionDataset(PreparedFolder(prepared).split("valid"), Noise(), seed=1)
    dataset.size = None  # asking for each sentence's is slow on a large corpus
    order = dataset.ordered_indices()
    kept, skipped = dataset.filter_indices_by_size(order, limit)
    assert kept.tolist() == [index for index in order if len(dataset.split.tokens(index)) <= 9]
    assert 0 < len(skipped) == len(order) - len(kept) < len(order)


def test_a_batch_has_the_noisy_input_the_clean_one_and_the_shifted_target():
    short = Sentence(0, [[30]], [1.0], [True])
    batch = collate(
        [Example(7, SENTENCE, [FIRST_STYLE + 1, MASK, EOS]), Example(3, short, [FIRST_STYLE, EOS])]
    )
    assert batch["net_input"]["src_tokens"].tolist() == [
        [FIRST_STYLE + 1, MASK, EOS],
        [FIRST_STYLE, EOS, PAD],
    ]
    assert batch["masked_tokens"][0].tolist() == CLEAN
    assert batch["target"][1].tolist() == [30, EOS, *[PAD] * 5]
    assert batch["net_input"]["prev_output_tokens"][1].tolist() == [EOS, 30, *[PAD] * 5]
    assert (batch["ntokens"], batch["styles"].tolist()) == (9, [1, 0])


def test_noise_repeats_within_an_epoch_and_differs_between_epochs(prepared):
    dataset = ReconstructionDataset(PreparedFolder(prepared).split("valid"), Noise(0.2, 0.4, 0.2), seed=1)
    seen = []
    for epoch in (1, 2, 1):
        dataset.set_epoch(epoch)
        seen.append([dataset[index].input_tokens for index in dataset.ordered_indices()])
    assert seen[0] == seen[2] != seen[1]


def test_d_mask_keeps_each_sentence_its_words_its_style_and_its_masks(prepared_three):
    folder = PreparedFolder(prepared_three)
    split, subwords = folder.split("test"), folder.preprocessor.subwords
    corpus = prepared_three.with_name("corpus")
    lines = [
        (i, line) for i, name in enumerate(folder.styles) for line in read_lines(corpus / f"test.{name}.txt")
    ]
    assert len(split) == len(lines) == 60
    for index, (style, line) in enumerate(lines):
        stored, words = split[index], split_words(line)
        fresh = folder.preprocessor.mask([words], style)[0]
        assert (stored.style, subwords.decode(stored.tokens())) == (style, line)
        assert list(map(subwords.decode, stored.words)) == [word.text for word in words]
        assert stored.flags == fresh.flags and any(stored.flags)
        assert stored.scores == pytest.approx(fresh.scores, abs=1e-4)


def test_stored_scores_give_the_masks_of_another_share(prepared):
    stored, wider = PreparedFolder(prepared), PreparedFolder(prepared, mask_share=0.3)
    lines = read_lines(prepared.with_name("corpus") / "test.negative.txt")
    expected = [sentence.flags for sentence in wider.preprocessor.mask(list(map(split_words, lines)), 0)]
    assert [wider.split("test")[index].flags for index in range(20)] == expected
    assert [stored.split("test")[index].flags for index in range(20)] != expected


def test_symbols_become_plain_text_and_plain_text_stays(prepared):
    bpe, text = PlainText(PreparedFolder(prepared).preprocessor), "A café, a b."
    assert bpe.decode(bpe.encode(text)) == bpe.decode(text) == text
    assert bpe.decode("a b") == "a b"


def test_prepare_holds_out_valid_uses_an_edited_dictionary_and_prints_a_summary(corpus, tmp_path, command):
    (tmp_path / "edited.tsv").write_text("low\tthe\t9\n")
    shutil.copy(corpus / "test.negative.txt", tmp_path / "low.txt")
    with (tmp_path / "low.txt").open("a") as file:
        file.write("<br />\nThe key is " + "x7" * 40)
    pairs = [f"low={tmp_path / 'low.txt'}", f"high={corpus / 'valid.positive.txt'}"]
    options = ["--out", tmp_path / "out", "--masker", "dictionary", "--dictionary", tmp_path / "edited.tsv"]
    printed = command("prepare", *pairs, *options)
    assert "2 train lines of low have no word, or one of over 64 characters" in printed.err
    assert "only 57 distinct sentences" in printed.err and "starts from a pretrained model" in printed.err
    for part in ("classifier accuracy on valid", "words masked", "low: 19 train, 1 valid", "1 markers: the"):
        assert part in printed.out
    folder = PreparedFolder(tmp_path / "out")
    train, decode = folder.split("train"), folder.preprocessor.subwords.decode
    masked = {
        (sentence.style, decode(word).lower())
        for sentence in map(train.__getitem__, range(len(train)))
        for word, flag in zip(sentence.words, sentence.flags, strict=True)
        if flag
    }
    assert masked == {(1, "the")}
    assert "is up to date" in command("prepare", *pairs, *options).err
    assert "--overwrite" in command("prepare", *pairs, *options, "--seed", 2, status=2).err
