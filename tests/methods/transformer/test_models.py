import math

import pytest
import torch
from fairseq.data import Dictionary
from pytest import approx
from torch.nn.functional import one_hot
from torch.testing import assert_close

from mask_transformer_plugin import InputError
from mask_transformer_plugin.methods.transformer.config import ARCHITECTURES, GeneratorConfig
from mask_transformer_plugin.methods.transformer.discriminator import (
    Discriminator,
    Sentences,
    continuous_decode,
)
from mask_transformer_plugin.methods.transformer.generator import StyleGenerator
from mask_transformer_plugin.methods.transformer.layers import (
    Attention,
    EncoderStack,
    TokenEmbedding,
    sinusoids,
)
from mask_transformer_plugin.nn.batching import pad_tokens
from mask_transformer_plugin.text.subwords import EOS, FIRST_STYLE, MASK, PAD

VOCABULARY = 24
CONFIG = GeneratorConfig(embed_dim=16, ffn_dim=32, attention_heads=2, encoder_layers=2, decoder_layers=2)
ROWS = [[FIRST_STYLE, 10, MASK, 12, 13, 14, EOS], [FIRST_STYLE + 1, MASK, 15, EOS]]
SOURCE = pad_tokens(ROWS)
PREFIX = torch.tensor([[EOS, 10, 20, 12, 13], [EOS, 21, 15, 16, 17]])


@pytest.fixture
def generator():
    dictionary = Dictionary()
    for index in range(VOCABULARY - len(dictionary)):
        dictionary.add_symbol(str(index))
    return StyleGenerator(CONFIG, dictionary).eval()


def test_the_full_architecture_has_the_sizes_in_the_paper():
    config = ARCHITECTURES["mask_transformer"]
    assert (config.embed_dim, config.attention_heads, config.encoder_layers, config.decoder_layers) == (
        256,
        8,
        4,
        4,
    )


def test_sizes_that_cannot_work_are_refused():
    with pytest.raises(InputError, match=r"multiple of --attention-heads \(8\); got 100"):
        GeneratorConfig(embed_dim=100)


def test_attention_matches_torch_multihead_attention():
    ours, theirs = Attention(CONFIG), torch.nn.MultiheadAttention(16, 2, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    theirs.out_proj.load_state_dict(ours.output.state_dict())
    queries, memory, padding = torch.randn(2, 3, 16), torch.randn(2, 7, 16), SOURCE.eq(PAD)
    expected, _ = theirs(queries, memory, memory, key_padding_mask=padding)
    assert_close(ours(queries, *ours.keys_and_values(memory), ~padding[:, None, None]), expected)


def test_a_distribution_is_embedded_as_the_weighted_mean():
    embedding = TokenEmbedding(2, 4)
    embedding.weight.data = torch.tensor([[4.0, 0, 0, 8], [0, 4, 0, 0]])
    assert embedding(torch.tensor([[[0.25, 0.75]]])).tolist() == [[[2, 6, 0, 4]]]  # scaled by the root of 4


def test_the_style_token_has_no_position_and_the_first_word_has_position_zero():
    stack, received = EncoderStack(CONFIG), []
    stack.layers[0].register_forward_pre_hook(lambda _, inputs: received.append(inputs[0]))
    style = torch.randn(1, 1, 16)
    stack(style, torch.zeros(1, 2, 16), torch.ones(1, 2, dtype=torch.bool))
    assert received[0][:, :1].equal(style)
    assert received[0][0, 1].tolist() == [0] * 8 + [1] * 8
    assert sinusoids(2, 1, style)[0, [0, 8]].tolist() == approx([math.sin(2), math.cos(2)])


def test_equation_6_is_the_softmax_of_the_decoder_logits(generator):
    generator.decoder.norm.weight.data.zero_()  # leaves the bias as the decoder's last state
    generator.decoder.norm.bias.data = one_hot(torch.tensor(0), 16).float()
    generator.decoder.embedding.weight.data[:, 0] = torch.arange(1.0, VOCABULARY + 1).log()
    probabilities = generator.get_normalized_probs(generator(SOURCE, None, PREFIX), log_probs=False)
    assert probabilities[1, 3].tolist() == approx([rank / 300 for rank in range(1, 25)], abs=1e-6)


def test_equations_5_and_7_condition_on_the_style_and_on_earlier_words_alone(generator):
    logits = generator(SOURCE, None, PREFIX)[0]
    changed = generator(SOURCE, None, PREFIX.index_fill(1, torch.tensor(3), 23))[0]
    assert_close(changed[:, :3], logits[:, :3])
    assert not changed[:, 4].allclose(logits[:, 4], atol=1e-3)
    restyled = generator(SOURCE.index_fill(1, torch.tensor(0), FIRST_STYLE + 2), None, PREFIX)[0]
    assert not restyled[:, 0].allclose(logits[:, 0], atol=1e-3)


def test_one_hot_inputs_equal_hard_ones(generator):
    source, soft = generator.encoder(SOURCE), one_hot(PREFIX, VOCABULARY).float()
    assert_close(generator.decoder.extend(soft, source, {}), generator.decoder.extend(PREFIX, source, {}))
    discriminator, present = Discriminator(CONFIG, VOCABULARY, 3), PREFIX.ne(PAD)
    assert_close(discriminator(Sentences(soft, present)), discriminator(Sentences(PREFIX, present)))


def test_continuous_decoding_of_one_hot_steps_equals_greedy_decoding(generator):
    greedy = PREFIX[:, :1]
    generator.decoder.norm.weight.data = torch.randn(16)  # or an untrained decoder repeats one token
    for _ in range(6):
        greedy = torch.cat([greedy, generator(SOURCE, None, greedy)[0][:, -1:].argmax(-1)], dim=1)
    soft = continuous_decode(generator, SOURCE, max_length=6, temperature=1e-6)
    assert len(greedy.unique()) > 2
    assert_close(soft.tokens, one_hot(greedy[:, 1:], VOCABULARY).float())


@pytest.mark.parametrize("soft", [False, True])
def test_cached_decoding_equals_uncached(generator, soft):
    tokens = torch.randn(2, 5, VOCABULARY).softmax(-1) if soft else PREFIX
    source, state = generator.encoder(SOURCE), {}
    steps = [generator.decoder(tokens[:, :length], source, state)[0] for length in range(1, 6)]
    assert_close(torch.cat(steps, dim=1), generator.decoder(tokens, source)[0])


def test_continuous_decoding_feeds_each_distribution_to_the_next_step(generator):
    soft = continuous_decode(generator, SOURCE, max_length=5).tokens
    inputs = torch.cat([one_hot(PREFIX[:, :1], VOCABULARY).float(), soft[:, :-1]], dim=1)
    assert_close(soft, generator.decoder(inputs, generator.encoder(SOURCE))[0].softmax(-1))


def test_a_soft_output_ends_at_its_first_likeliest_end_of_sentence(generator, monkeypatch):
    script = iter(one_hot(torch.tensor([[10, EOS], [EOS, 11], [12, EOS]]), VOCABULARY).float())
    monkeypatch.setattr(generator.decoder, "extend", lambda *_: next(script).unsqueeze(1))
    assert continuous_decode(generator, SOURCE, max_length=9).present.tolist() == [
        [True, True],
        [True, False],
    ]


def test_the_cache_follows_a_reordered_beam(generator):
    source, state, order = generator.encoder(SOURCE), {}, torch.tensor([1, 1, 0])
    generator.decoder.extend(PREFIX[:, :4], source, state)
    generator.decoder.reorder_incremental_state(state, order)
    last = generator.decoder(PREFIX[order], generator.encoder.reorder_encoder_out(source, order), state)[0]
    assert_close(last[:, 0], generator(SOURCE, None, PREFIX)[0][order, -1])


def test_batched_equals_single(generator):
    alone = torch.tensor(ROWS[1:])
    assert_close(generator(SOURCE, None, PREFIX)[0][1:], generator(alone, None, PREFIX[1:])[0])
    assert_close(
        continuous_decode(generator, SOURCE, 1).tokens[1:], continuous_decode(generator, alone, 1).tokens
    )
    discriminator, styles = Discriminator(CONFIG, VOCABULARY, 2), torch.tensor([0, 1])
    batched = discriminator(Sentences(SOURCE, SOURCE.ne(PAD)), styles)
    assert_close(batched[1:], discriminator(Sentences(alone, alone.ne(PAD)), styles[1:]))
    assert not batched.allclose(discriminator(Sentences(SOURCE, SOURCE.ne(PAD)), 1 - styles), atol=1e-4)
