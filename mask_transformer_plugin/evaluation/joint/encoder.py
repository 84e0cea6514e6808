"""The frozen multilingual encoder, which gives the vectors that style and meaning are judged by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ...nn.batching import padded_batches
from ...nn.pretrained import Pretrained
from .normalisation import word_spans

_WINDOW = 126  # tokens; with the two marks, the length that the model was tuned on
_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Encoding:
    # [3, dim]: the mean state of the embeddings, the middle layer and the last. The last alone would miss
    # styles such as formality, since the model was tuned to give paraphrases the same vector.
    means: np.ndarray
    words: np.ndarray  # [words, dim]: each word's state in the middle layer, of unit length


class Encoder:
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        self._model, self._tokenizer, self._device = pretrained.model.to(device), pretrained.tokenizer, device
        self._window = min(_WINDOW, pretrained.longest)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """A long text is read in windows, all of which count."""
        if not texts:
            return []
        tokenizer = self._tokenizer
        tokenised = tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        windows = [
            (owner, [tokenizer.cls_token_id, *ids[start : start + self._window], tokenizer.sep_token_id])
            for owner, ids in enumerate(tokenised["input_ids"])
            for start in range(0, max(1, len(ids)), self._window)
        ]
        rows = [row for _, row in windows]
        sums, middle_states = {}, {}
        for batch in padded_batches(
            rows, max_tokens=_BATCH_TOKENS, padding=tokenizer.pad_token_id, device=self._device
        ):
            layers = self._model(
                input_ids=batch.tokens, attention_mask=batch.present, output_hidden_states=True
            ).hidden_states
            chosen = torch.stack(
                [layers[0], layers[len(layers) // 2], layers[-1]], 1
            )  # [rows, 3, length, dim]
            for index, states in zip(batch.indices, chosen.cpu().numpy(), strict=True):
                length = len(rows[index])
                sums[index], middle_states[index] = (
                    states[:, :length].sum(1),
                    states[1, 1 : length - 1].copy(),
                )
        by_text: list[list[int]] = [[] for _ in texts]
        for index, (owner, _) in enumerate(windows):
            by_text[owner].append(index)
        return [
            Encoding(
                np.sum([sums[index] for index in own], axis=0) / sum(len(rows[index]) for index in own),
                word_vectors(
                    np.concatenate([middle_states[index] for index in own]), offsets, word_spans(text)
                ),
            )
            for text, own, offsets in zip(texts, by_text, tokenised["offset_mapping"], strict=True)
        ]


def word_vectors(
    states: np.ndarray, tokens: Sequence[tuple[int, int]], words: Sequence[tuple[int, int]]
) -> np.ndarray:
    """states [tokens, dim] -> [words, dim]: the direction of the sum of the tokens that overlap each."""
    starts, ends = np.array(tokens, dtype=int).reshape(-1, 2).T
    vectors = np.zeros((len(words), states.shape[1]), dtype=np.float32)
    for vector, (start, end) in zip(vectors, words, strict=True):
        vector += states[(starts < end) & (ends > start)].sum(axis=0)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
