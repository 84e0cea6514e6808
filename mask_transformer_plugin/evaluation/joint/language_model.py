"""The causal language model, which gives the log-probabilities that fluency is judged by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ...nn.batching import padded_batches
from ...nn.pretrained import Pretrained

_WINDOW = 512  # tokens, in a row and in a batch: each has a logit for the whole vocabulary


class Surprisals(NamedTuple):
    tokens: list[int]
    nats: np.ndarray  # [tokens]: -log p(token | those before it)


class LanguageModel:
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        self._model, self._tokenizer, self._device = pretrained.model.to(device), pretrained.tokenizer, device
        self._window = min(_WINDOW, pretrained.longest)
        # A text is read as a line of a document. After the start token, a model expects a title.
        self._opening = self._tokenizer("\n", add_special_tokens=False)["input_ids"][-1]

    @torch.inference_mode()
    def surprisals(self, texts: Sequence[str]) -> list[Surprisals]:
        """A long text is read in windows, all of which count."""
        if not texts:
            return []
        # With a space before it, a first word is the same token as elsewhere.
        tokenised = self._tokenizer([f" {text}" for text in texts], add_special_tokens=False, verbose=False)
        windows = [
            (owner, [ids[start - 1] if start else self._opening, *ids[start : start + self._window]])
            for owner, ids in enumerate(tokenised["input_ids"])
            for start in range(0, len(ids), self._window)
        ]
        rows = [row for _, row in windows]
        by_window = {}
        # No token attends to the padding on its right, so there is no need for a mask.
        for batch in padded_batches(rows, max_tokens=_WINDOW, padding=self._opening, device=self._device):
            logits = self._model(
                input_ids=batch.tokens[:, :-1], use_cache=False
            ).logits  # [rows, length, vocab]
            nats = cross_entropy(logits.flatten(0, 1), batch.tokens[:, 1:].flatten(), reduction="none")
            for index, own in zip(batch.indices, nats.view(len(logits), -1).cpu().numpy(), strict=True):
                by_window[index] = own[: len(rows[index]) - 1]
        by_text: list[list[float]] = [[] for _ in texts]
        for index, (owner, _) in enumerate(windows):
            by_text[owner] += by_window[index].tolist()
        return [
            Surprisals(ids, np.array(own)) for ids, own in zip(tokenised["input_ids"], by_text, strict=True)
        ]
