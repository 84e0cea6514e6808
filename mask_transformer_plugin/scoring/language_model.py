"""The ranker's language model of each style."""

from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..masking.classifier import PADDING
from ..nn.batching import pad_tokens

BOUNDARY = PADDING  # opens and ends a sentence
# Ids are in order of frequency, so the commonest words cost little and the rest are seldom needed.
_CUTOFFS = (400, 2500, 12_000)
_WORDS_AT_ONCE = 3072  # bounds the memory for their logits


class StyleLanguageModel(nn.Module):
    """An LSTM that gives each word's probability in a style, from the words before it."""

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

    @torch.autocast("cpu", enabled=False)  # a CPU with AVX2 alone has no LSTM kernel for bf16
    def forward(self, ids: Tensor, styles: Tensor) -> Tensor:
        """ids [batch, words], styles [batch] -> log-probabilities [batch, words + 1].

        The one after a sentence's last word is that of its end, and those after it are zero.
        """
        before, wanted = (functional.pad(ids, side, value=BOUNDARY) for side in ((1, 0), (0, 1)))
        present = functional.pad(ids.ne(PADDING), (1, 0), value=True)
        states, _ = self.lstm(self.dropout(self.words(before)) + self.styles(styles).unsqueeze(1))
        found = self.output(self.dropout(states[present]), wanted[present]).output
        return torch.zeros_like(wanted, dtype=found.dtype).masked_scatter(present, found)

    @torch.no_grad()
    def in_every_style(self, sentences: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """What `forward` gives, as [styles, words + 1] for each sentence.

        A sentence's candidates begin alike, so each distinct prefix is read only once.
        """
        order, found = sorted(range(len(sentences)), key=lambda at: tuple(sentences[at])), {}
        ends = dict(zip(order, accumulate(len(sentences[at]) for at in order), strict=True))
        for _, batch in groupby(order, lambda at: ends[at] // _WORDS_AT_ONCE):
            places = list(batch)
            framed = pad_tokens([[BOUNDARY, *sentences[at], BOUNDARY] for at in places], BOUNDARY)
            tables = self._along_prefixes(framed.to(self.words.weight.device)).float().cpu().numpy()
            for at, table in zip(places, tables, strict=True):
                found[at] = table[: len(sentences[at]) + 1].T.copy()
        return [found[at] for at in range(len(sentences))]

    @torch.autocast("cpu", enabled=False)
    def _along_prefixes(self, framed: Tensor) -> Tensor:
        """Sorted sentences between boundaries [batch, words + 2] -> [batch, words + 1, styles]."""
        (of_input, of_hidden, *biases), styles = self.lstm.parameters(), self.styles.weight
        # Whether a row's prefix up to each place differs from that of the row above.
        is_new = functional.pad(framed[1:].ne(framed[:-1]).cummax(dim=1).values, (0, 0, 1, 0), value=True)
        is_read = functional.pad(framed[:, 1:-1].ne(BOUNDARY), (1, 0), value=True)
        # The input's share of the gates is a sum of the word's and the style's.
        ids, words = framed.unique(return_inverse=True)
        by_word = functional.linear(self.words(ids), of_input).unsqueeze(1)
        by_style = functional.linear(styles, of_input, torch.add(*biases))  # [styles, 4 * dim]
        hidden = cell = styles.new_zeros(1, len(styles), self.lstm.hidden_size)  # [prefixes, styles, dim]
        prefixes = torch.zeros_like(framed[:, 0])  # each row's, in those
        states = []
        for at in range(is_read.size(1)):
            is_first = is_new[:, at] & is_read[:, at]
            parents, own = prefixes[is_first].unique_consecutive(return_inverse=True)
            gates = functional.linear(hidden[parents], of_hidden).add_(by_style)[own]
            entering, staying, new, leaving = gates.add_(by_word[words[is_first, at]]).chunk(4, dim=2)
            cell = (cell[parents[own]] * staying.sigmoid_()).addcmul_(entering.sigmoid_(), new.tanh_())
            hidden, prefixes = cell.tanh().mul_(leaving.sigmoid_()), is_first.cumsum(0) - 1
            states.append(hidden[prefixes[is_new[:, at + 1] & is_read[:, at]]])
        is_scored = (is_new[:, 1:] & is_read).T  # [words + 1, batch], in the order of `states`
        wanted = framed.T[1:][is_scored].repeat_interleave(len(styles))
        chances = self.output(torch.cat(states).flatten(0, 1), wanted).output.view(-1, len(styles))
        return chances[is_scored.flatten().cumsum(0).view_as(is_scored).T - 1]
