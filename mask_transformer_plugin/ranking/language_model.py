"""An LSTM that gives each word's probability in a style, from the words before it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..masking.classifier import PADDING

BOUNDARY = PADDING  # opens and ends a sentence
# Ids are in order of frequency, so the commonest words cost little and the rest are seldom needed.
_CUTOFFS = (400, 2500, 12_000)


class StyleLanguageModel(nn.Module):
    def __init__(self, vocabulary_size: int, num_styles: int, dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, dim // 2)
        self.styles = nn.Embedding(num_styles, dim // 2)
        for embedding in (self.words, self.styles):
            nn.init.normal_(embedding.weight, std=0.1)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(dim // 2, dim, batch_first=True)
        cutoffs = [cutoff for cutoff in _CUTOFFS if cutoff < vocabulary_size] or [vocabulary_size - 1]
        self.output = nn.AdaptiveLogSoftmaxWithLoss(
            dim, vocabulary_size, cutoffs, div_value=2, head_bias=True
        )

    def forward(self, ids: Tensor, styles: Tensor) -> Tensor:
        """ids [batch, words], styles [batch] -> log-probabilities [batch, words + 1].

        The one after a sentence's last word is that of its end, and those after it are zero.
        """
        before, wanted = (functional.pad(ids, side, value=BOUNDARY) for side in ((1, 0), (0, 1)))
        present = functional.pad(ids.ne(PADDING), (1, 0), value=True)
        states, _ = self.lstm(self.dropout(self.words(before)) + self.styles(styles).unsqueeze(1))
        found = self.output(self.dropout(states[present]), wanted[present]).output
        return torch.zeros_like(wanted, dtype=found.dtype).masked_scatter(present, found)
