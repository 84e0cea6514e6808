"""The discriminator: a transformer encoder read at its <cls> mark."""

import torch
from torch import Tensor, nn

from ..text.subwords import BOS, FIRST_STYLE
from .config import GeneratorConfig
from .continuous import Sentences
from .generator import StyleEncoder
from .layers import EncoderStack, TokenEmbedding


class Discriminator(nn.Module):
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
        marks = torch.full(
            (len(sentences.tokens), 1), BOS, device=sentences.tokens.device
        )  # BOS is the <cls>
        if styles is not None:
            marks = torch.cat([marks, FIRST_STYLE + styles.unsqueeze(1)], dim=1)
        states, _ = self.stack(self.embedding(marks), self.embedding(sentences.tokens), sentences.present)
        return self.output(states[:, 0])
