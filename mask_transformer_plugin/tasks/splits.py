"""Which dataset a split becomes: noisy sentences to rebuild, or sentences to transfer."""

from fairseq.data import FairseqDataset

from ..data.datasets import ReconstructionDataset, TransferDataset
from ..data.infill_dataset import InfillDataset
from ..data.lexicon import Lexicon
from ..data.noise import Noise
from ..data.prepared import PreparedFolder
from ..errors import InputError
from ..text.directions import number_directions
from .config import MaskedStyleTransferConfig


def training_dataset(
    prepared: PreparedFolder, cfg: MaskedStyleTransferConfig, lexicon: Lexicon | None
) -> FairseqDataset:
    """`lexicon` is the infill method's."""
    sentences = prepared.split(cfg.train_subset)
    noise = Noise(cfg.word_dropout or 0, cfg.mask_widening or 0, cfg.empty_masks or 0)
    if lexicon is None:
        return ReconstructionDataset(sentences, noise, cfg.seed)
    return InfillDataset(sentences, noise, cfg.seed, lexicon)


def transfer_dataset(
    prepared: PreparedFolder, cfg: MaskedStyleTransferConfig, split: str, limit: int | None
) -> FairseqDataset:
    styles, source, target = prepared.preprocessor.styles, cfg.source_style, cfg.target_style
    counts = dict(zip(styles, prepared.counts(split), strict=True))
    directions = [
        direction
        for direction in number_directions(styles, counts)
        if source in (None, direction.source) and target in (None, direction.target)
    ]
    if not directions:
        raise InputError(
            f"the {split} split has nothing to transfer from {source or 'another style'} "
            f"to {target or 'another style'}"
        )
    return TransferDataset(prepared.split(split), styles, directions, limit)
