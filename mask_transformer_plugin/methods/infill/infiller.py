"""AC-MLM: a pretrained masked language model that fills each mask with one word of a given style."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn
from torch.nn import functional

from ...data.indexed import IndexedSplit
from ...data.preprocessor import Preprocessor
from ...data.sentence import Sentence
from ...errors import InputError
from . import DEFAULT_ENCODER, DESCRIPTION
from .encoder import AttributeEncoder, build_untrained, describe, layers_of, load_encoder
from .lexicon import NO_ID, NOTHING, Lexicon, PieceScheme, common_words

_TRAINED_LAYERS = 2
_SENTENCES_COUNTED = 250_000
# A layer's states are some twenty times the size of an embedding, and Adam's steps are the same for both.
_GAIN_ABOVE_FROZEN_LAYERS = 20.0


@dataclass(frozen=True)
class InfillConfig:
    """All that builds the model without the hub."""

    encoder: str  # where it came from
    description: str  # the encoder's own configuration, as JSON
    scheme: PieceScheme
    words: list[str]
    frozen_layers: int
    dropout: float
    fill_order: str
    variety: float

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "InfillConfig":
        return replace(cls(**saved), scheme=PieceScheme(**saved["scheme"]))


@register_model(DESCRIPTION.model)
class Infiller(BaseFairseqModel):
    word_vectors: Tensor  # [words, features]: the mean of the pretrained head's rows for the word's pieces
    learnt_words: Tensor  # those that are not one piece, and whose vector is therefore only an approximation
    commonness: Tensor  # [styles, words]: the log of how often the word is masked in the style

    def __init__(self, config: InfillConfig, preprocessor: Preprocessor, pretrained: Any = None) -> None:
        super().__init__()
        self.config = config
        pretrained = pretrained or build_untrained(config.description)  # first: it names a missing library
        self.lexicon = Lexicon(config.scheme, config.words, preprocessor)
        head = pretrained.get_output_embeddings()
        self.encoder = AttributeEncoder(pretrained, config.frozen_layers, config.dropout)

        num_styles, spellings = len(preprocessor.styles), self.lexicon.spellings()
        self.attributes = nn.Parameter(torch.zeros(num_styles, self.encoder.attribute_dim))
        learnt = [word for word, pieces in enumerate(spellings) if len(pieces) != 1]
        self.register_buffer("learnt_words", torch.tensor(learnt), persistent=False)
        self.corrections = nn.Parameter(torch.zeros(len(learnt), head.in_features))
        self.register_buffer("word_vectors", mean_over_pieces(head.weight.detach(), spellings))
        bias = torch.zeros(head.out_features) if head.bias is None else head.bias.detach()
        self.word_bias = nn.Parameter(mean_over_pieces(bias.unsqueeze(1), spellings).T.repeat(num_styles, 1))
        self.register_buffer("commonness", torch.zeros_like(self.word_bias))

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--encoder", metavar="NAME", help=f"a BERT-like hub name or folder (default: {DEFAULT_ENCODER})"
        )
        parser.add_argument(
            "--frozen-layers",
            type=int,
            metavar="N",
            help=f"lower layers that stay as pretrained (default: all but {_TRAINED_LAYERS})",
        )
        parser.add_argument("--dropout", type=float, metavar="N", help="dropout in the trained layers")

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "Infiller":
        if task.saved_config is None:
            return cls.from_encoder(args, task.preprocessor, task.prepared.split(args.train_subset))
        given = {"fill_order": task.cfg.fill_order, "variety": task.cfg.variety, "dropout": args.dropout}
        given = {name: value for name, value in given.items() if value is not None}
        return cls(InfillConfig.from_dict(task.saved_config | given), task.preprocessor)

    @classmethod
    def from_encoder(cls, args: Namespace, preprocessor: Preprocessor, train: IndexedSplit) -> "Infiller":
        pretrained, scheme = load_encoder(args.encoder)
        layers = len(layers_of(pretrained))
        frozen = max(0, layers - _TRAINED_LAYERS) if args.frozen_layers is None else args.frozen_layers
        if not 0 <= frozen < max(1, layers):
            raise InputError(
                f"--frozen-layers must be from 0 to {max(0, layers - 1)} for {args.encoder}; got {frozen}"
            )
        sentences = list(train.spread(_SENTENCES_COUNTED))
        words = common_words(sentences, preprocessor)
        if not words:
            raise InputError("no word occurs twice in the train split, so there is none to fill a mask with")
        config = InfillConfig(
            args.encoder,
            describe(pretrained),
            scheme,
            words,
            frozen,
            args.dropout,
            args.fill_order,
            args.variety,
        )
        model = cls(config, preprocessor, pretrained)
        model._start_from_counts(sentences)
        return model

    def forward(self, pieces: Tensor, owners: Tensor, styles: Tensor) -> tuple[Tensor, None]:
        """The logits of p(t | S̄, a) in equation 7, [masks, words], in reading order.

        pieces [rows, length]; owners [rows], each row's sentence; styles [sentences].
        """
        return self.logits_for_styles(pieces, owners, styles.unsqueeze(0))[0], None

    def logits_for_styles(self, pieces: Tensor, owners: Tensor, styles: Tensor) -> Tensor:
        """styles [k, sentences] -> [k, masks, words]. The frozen layers run once for all k."""
        scheme, styles = self.config.scheme, styles[:, owners]
        attributes = functional.embedding(styles, self.attributes)
        gain = _GAIN_ABOVE_FROZEN_LAYERS if self.config.frozen_layers else 1.0
        masked = pieces.eq(scheme.mask)
        outputs = self.encoder(pieces, pieces.ne(scheme.padding), gain * attributes)
        features = torch.stack([output[masked] for output in outputs])  # [k, masks, features]
        logits = (features @ self.word_vectors.T).index_add(
            2, self.learnt_words, features @ self.corrections.T
        )
        return logits + functional.embedding(styles[:, masked.nonzero()[:, 0]], self.word_bias)

    def get_normalized_probs(
        self, net_output: tuple[Tensor, None], log_probs: bool, sample: Any = None
    ) -> Tensor:
        logits = net_output[0].float()
        return logits.log_softmax(dim=-1) if log_probs else logits.softmax(dim=-1)

    @torch.no_grad()
    def _start_from_counts(self, sentences: Sequence[Sentence]) -> None:
        """By Bayes' rule, p(word | context, masked, style) is the pretrained p(word | context) times
        p(masked, style | word). Counting gives the second, which training would take long to find.
        """
        counts = torch.zeros(2, *self.word_bias.shape)  # [unmasked or masked, styles, words]
        tally = Counter(
            (masked, sentence.style, word)
            for sentence in sentences
            for word, masked in zip(sentence.words, sentence.flags, strict=True)
        )
        for (masked, style, word), count in tally.items():
            counts[int(masked), style, self.lexicon.word_id(word)] += count
        self.word_bias.add_(((counts[1] + 0.1) / (counts.sum(dim=(0, 1)) + 1)).log())
        self.word_bias[:, NO_ID] = -1e4
        self.commonness.copy_(counts[1].log1p())
        self.commonness[:, NOTHING] = self.commonness.max(dim=1).values


def mean_over_pieces(table: Tensor, spellings: Sequence[Sequence[int]]) -> Tensor:
    """table [pieces, dim] -> [words, dim], with zeros for a word that has no piece."""
    pieces = torch.tensor([piece for spelling in spellings for piece in spelling], dtype=torch.long)
    starts = torch.tensor([0, *map(len, spellings[:-1])]).cumsum(0)
    return functional.embedding_bag(pieces.to(table.device), table, starts.to(table.device), mode="mean")
