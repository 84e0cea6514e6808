"""The discriminator, the soft sentences that it reads, and the labels that each kind of it learns."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...text.subwords import BOS, EOS, FIRST_STYLE
from .config import GeneratorConfig
from .generator import DecoderState, StyleEncoder, StyleGenerator
from .layers import EncoderStack, TokenEmbedding

TRANSFERRED = 0  # the multi-class discriminator's class for transfers; style s is class s + 1


class Sentences(NamedTuple):
    tokens: Tensor  # ids [batch, length], or distributions [batch, length, vocabulary]
    present: Tensor  # [batch, length], True up to and including the end-of-sentence


def with_styles(masked_tokens: Tensor, styles: Tensor) -> Tensor:
    """The generator's inputs [batch, 1 + length] with their style tokens changed to `styles` [batch]."""
    return torch.cat([FIRST_STYLE + styles.unsqueeze(1), masked_tokens[:, 1:]], dim=1)


def continuous_decode(
    generator: StyleGenerator, src_tokens: Tensor, max_length: int, temperature: float = 1.0
) -> Sentences:
    """Each step's distribution is the next step's input, so gradients pass through.

    A soft output ends at the first step whose likeliest token is the end-of-sentence.
    """
    source = generator.encoder(src_tokens)
    state: DecoderState = {}
    previous = src_tokens.new_full((len(src_tokens), 1), EOS)
    running = torch.ones(len(src_tokens), dtype=torch.bool, device=src_tokens.device)
    steps: list[Tensor] = []
    present: list[Tensor] = []
    while len(steps) < max_length and running.any():
        logits = generator.decoder.extend(previous, source, state)  # [batch, 1, vocabulary]
        previous = (logits.float() / temperature).softmax(dim=-1)
        steps.append(previous)
        present.append(running)
        running = running & previous[:, 0].argmax(dim=-1).ne(EOS)
    return Sentences(torch.cat(steps, dim=1), torch.stack(present, dim=1))


class Discriminator(nn.Module):
    """A transformer encoder, read at its <cls> token."""

    def __init__(self, config: GeneratorConfig, vocabulary_size: int, num_classes: int) -> None:
        super().__init__()
        self.embedding = TokenEmbedding(vocabulary_size, config.embed_dim)
        self.stack = EncoderStack(config)
        self.output = nn.Linear(config.embed_dim, num_classes)

    def start_from(self, encoder: StyleEncoder) -> None:
        """Copy the generator's encoder, which already knows the words."""
        self.embedding.load_state_dict(encoder.embedding.state_dict())
        self.stack.load_state_dict(encoder.stack.state_dict())

    def forward(self, sentences: Sentences, styles: Tensor | None = None) -> Tensor:
        """Logits [batch, classes]. With `styles` [batch], each sentence is judged against its style."""
        prefix = torch.full(
            (len(sentences.tokens), 1), BOS, device=sentences.tokens.device
        )  # BOS is the <cls>
        if styles is not None:
            prefix = torch.cat([prefix, FIRST_STYLE + styles.unsqueeze(1)], dim=1)
        states, _ = self.stack(self.embedding(prefix), self.embedding(sentences.tokens), sentences.present)
        return self.output(states[:, 0])


class Case(NamedTuple):
    """Sentences for the discriminator, and the answers wanted from it."""

    sentences: Sentences
    condition: Tensor | None  # [batch], the styles shown to the conditional discriminator
    labels: Tensor  # [batch]


def multiclass_cases(
    real: Sentences, rebuilt: Sentences, transferred: Sentences, styles: Tensor, targets: Tensor
) -> list[Case]:
    """Algorithm 1, lines 11 and 12, for equation 10."""
    return [
        Case(real, None, styles + 1),
        Case(rebuilt, None, styles + 1),
        Case(transferred, None, torch.full_like(targets, TRANSFERRED)),
    ]


def conditional_cases(
    real: Sentences, rebuilt: Sentences, transferred: Sentences, styles: Tensor, targets: Tensor
) -> list[Case]:
    """Algorithm 1, lines 15 and 16, for equation 9."""
    true, false = torch.ones_like(styles), torch.zeros_like(styles)
    return [
        Case(real, styles, true),
        Case(rebuilt, styles, true),
        Case(real, targets, false),
        Case(transferred, targets, false),
    ]


def conditional_goal(transferred: Sentences, targets: Tensor) -> Case:
    """Equation 12: the transfer should pass as true for its target style."""
    return Case(transferred, targets, torch.ones_like(targets))


def multiclass_goal(transferred: Sentences, targets: Tensor) -> Case:
    """Equation 13: the transfer should be put in its target style's class."""
    return Case(transferred, None, targets + 1)
