"""The convolutional classifier that guides AC-MLM-SS."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

_DIM, _FILTERS, _WIDTHS = 128, 96, (1, 3, 5)


class PieceCNN(nn.Module):
    """A word is the mean of its word pieces' embeddings, so that one soft word can stand in for any word."""

    pieces: Tensor  # the encoder's ids of the pieces that occur
    spelt: Tensor  # every word's rows of `embedding`, end to end
    starts: Tensor  # [words], where each begins in `spelt`

    def __init__(self, spellings: Sequence[Sequence[int]], num_styles: int) -> None:
        super().__init__()
        flat = torch.tensor([piece for spelling in spellings for piece in spelling], dtype=torch.long)
        pieces, spelt = flat.unique(return_inverse=True)
        starts = torch.tensor([0, *map(len, spellings[:-1])]).cumsum(0)
        for name, tensor in {"pieces": pieces, "spelt": spelt, "starts": starts}.items():
            self.register_buffer(name, tensor, persistent=False)
        self.embedding = nn.Parameter(0.1 * torch.randn(len(pieces), _DIM))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(_DIM, _FILTERS, width, padding="same") for width in _WIDTHS
        )
        self.output = nn.Linear(len(_WIDTHS) * _FILTERS, num_styles)

    @torch.no_grad()
    def start_from(self, embeddings: Tensor) -> None:
        """Take the main directions of the encoder's embeddings [pieces, dim]; a small corpus needs them."""
        centred = embeddings[self.pieces].float() - embeddings[self.pieces].float().mean(dim=0)
        projected = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -_DIM:]
        self.embedding[:, : projected.size(1)] = 0.3 * projected / projected.std().clamp(min=1e-6)

    def word_vectors(self) -> Tensor:
        """[words, dim], with zeros for nothing, for padding and for a word without an id."""
        return functional.embedding_bag(self.spelt, self.embedding, self.starts, mode="mean")

    def forward(self, words: Tensor, flags: Tensor | None = None, fills: Tensor | None = None) -> Tensor:
        """words [batch, length] -> logits [batch, styles].

        Where `flags` [batch, length] is set, the distributions `fills` [masks, words] stand in (equation 8).
        """
        table = self.word_vectors()
        vectors = functional.embedding(words, table)
        if flags is not None and fills is not None:
            vectors = vectors.index_put((flags,), (fills.to(table.dtype) @ table).to(table.dtype))
        # With zeros on both sides always, more padding changes nothing.
        margin = max(_WIDTHS)
        vectors = functional.pad(
            functional.dropout(vectors, 0.1, self.training).transpose(1, 2), (margin // 2 + 1,) * 2
        )
        pooled = [convolution(vectors).amax(dim=2).relu() for convolution in self.convolutions]
        return self.output(torch.cat(pooled, dim=1))
