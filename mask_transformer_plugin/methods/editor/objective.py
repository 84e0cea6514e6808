"""The editor's loss: writing the target, telling a text's style, and finding the tokens that must change."""

from contextlib import nullcontext
from typing import Any

import torch
from fairseq import utils
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ...data.datasets import Batch
from ...text.form import as_prose
from ...text.subwords import Subwords
from ..objective import Log, Objective, StyleTransferCriterion
from .dataset import IGNORED, Example, Rewrite, collate
from .network import Editor

_NEW_TOKEN_WEIGHT = 2.0  # against a copied token's 1; copying is easy, and an editor errs towards it
_STYLE_WEIGHT = 2.0  # of a sentence's style against one token


def rewriting_loss(logits: Tensor, target: Tensor, is_new: Tensor) -> Tensor:
    """logits [batch, steps, vocabulary]; target and is_new [batch, steps]."""
    losses = functional.cross_entropy(
        logits.flatten(0, 1).float(), target.flatten(), ignore_index=IGNORED, reduction="none"
    )
    return (losses * (1 + (_NEW_TOKEN_WEIGHT - 1) * is_new.flatten())).sum()


def edit_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Both [rows, length, styles]."""
    known = labels.ne(IGNORED)
    return functional.binary_cross_entropy_with_logits(
        logits[known].float(), labels[known].float(), reduction="sum"
    )


class EditorCriterion(StyleTransferCriterion):
    def forward(self, model: Any, sample: Batch) -> tuple[Tensor, int, Log]:
        count, steps, target = sample["nsentences"], sample["target"].size(1), sample["target"]
        # On a CPU, the gradient of torch's fused attention in bf16 would take a quarter of an update.
        with sdpa_kernel(SDPBackend.MATH) if target.is_cpu else nullcontext():
            states, styles, edits = model.read(sample["tokens"], sample["present"])
            inputs = sample["previous"], states[:count], sample["present"][:count], sample["target_styles"]
            if (vocabulary := sample.get("vocabulary")) is None:
                logits = model(*inputs)[0]
            else:
                logits = model.logits_among(vocabulary, *inputs)
                target = torch.searchsorted(vocabulary, target).where(target >= 0, IGNORED)
        rewriting = rewriting_loss(logits[:, -steps:], target, sample["is_new"])
        style = functional.cross_entropy(
            styles.float(), sample["styles"], ignore_index=IGNORED, reduction="sum"
        )
        loss = rewriting + _STYLE_WEIGHT * style + edit_loss(edits, sample["edits"])
        log: Log = {name: sample[name] for name in ("ntokens", "nsentences")}
        log |= {"reconstruction_loss": rewriting.item(), "reconstruction_count": sample["ntokens"]}
        log |= {"style_loss": style.item(), "style_count": int(sample["styles"].ne(IGNORED).sum())}
        return loss, count, log | {"loss": loss.item()}


class EditorObjective(Objective):
    bf16_on_gpu = True

    def __init__(self, network: Editor, criterion: EditorCriterion, subwords: Subwords) -> None:
        super().__init__(network, criterion)
        self._subwords = subwords

    def validation_batch(self, sample: Batch) -> Batch:
        tokens, examples = self.network.tokens, []
        for sentence in sample["transfers"].sentences:
            ids = tokens.encode(as_prose(self._subwords.decode(sentence.tokens())))[: tokens.longest]
            examples.append(Example(Rewrite(ids, ids, sentence.style, sentence.style), None))
        batch = collate(examples, tokens, len(self.network.config.styles))
        return utils.apply_to_sample(lambda tensor: tensor.to(self.network.device), batch)

    def stage(self, update: int) -> str:
        return "learning from pairs"
