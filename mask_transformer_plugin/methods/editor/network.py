"""The editor's network: the backbone, a vector for each style, and two heads on the encoder."""

import inspect
import math
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError
from ...nn.pretrained import Pretrained
from ..exported import exported_config, with_exported_weights
from ..options import flag_of
from . import DESCRIPTION, NETWORK_FLAGS
from .backbone import Tokens, digest_of, import_needed, load_backbone
from .next_tokens import Logits

BACKBONE_FOLDER = "backbone"  # in a self-contained model folder
# Adam moves every weight at the same pace, and a style's vector must grow to an embedding's size early.
_STYLE_GAIN = 25.0
_HEAD_GAIN = 2.0  # likewise for the style head, which gets one label for each sentence


@dataclass(frozen=True)
class EditorConfig:
    backbone: str  # a hub name or an absolute path
    digest: str | None  # of the backbone before any tuning; None if the model folder holds it
    lora_rank: int  # 0 if the whole backbone is tuned
    styles: list[str]
    targets: list[str]  # those of them that it has learnt to write
    least_change: float = 0.3  # a sentence has no style unless some token must change with this chance


class Reading(NamedTuple):
    states: Tensor  # [batch, length, dim]
    styles: Tensor  # [batch, styles], logits
    edits: Tensor  # [batch, length, styles], the logit that a token must change for the text to be in a style


# From the paths' newest tokens [paths, steps], their sentences [paths] in rising order, and their rows in the
# step before [paths], the logits of their next tokens.
DecodingStep = Callable[[Tensor, Tensor, Tensor], Logits]
Head = tuple[Tensor, Tensor]  # a linear layer's weight and bias


class EditorNetwork(Protocol):
    """What rewriting needs of it."""

    config: EditorConfig

    @property
    def tokens(self) -> Tokens: ...

    @property
    def device(self) -> torch.device: ...

    def read(self, tokens: Tensor, present: Tensor) -> Reading:
        """tokens and present [batch, length]."""

    def decoding(self, states: Tensor, present: Tensor, targets: Tensor) -> DecodingStep:
        """states [batch, length, dim] and present [batch, length] are the source's; targets [batch]."""


def read_heads(states: Tensor, present: Tensor, style_head: Head, edit_head: Head) -> Reading:
    features = functional.layer_norm(states, states.shape[-1:])  # backbones differ widely in scale
    # A soft maximum over the tokens, since a few words carry a sentence's style.
    by_token = functional.linear(_HEAD_GAIN * features, *style_head)
    styles = by_token.masked_fill(present.eq(0).unsqueeze(2), -math.inf).logsumexp(dim=1)
    return Reading(states, styles, functional.linear(features, *edit_head))


@register_model(DESCRIPTION.model)
class Editor(BaseFairseqModel):
    """Only the decoder is told the target style, so one pass of the encoder also scores a text."""

    pair_files: list[Path]  # while fairseq-train has it
    are_corrections: bool  # likewise: they are a few pairs for a trained model

    def __init__(self, config: EditorConfig, backbone: Pretrained) -> None:
        super().__init__()
        self.config, self.tokens, self.pretrained = config, Tokens(backbone), backbone
        self.backbone = backbone.model
        embeddings = self.backbone.get_input_embeddings().weight
        self._style_scale = _STYLE_GAIN * float(embeddings.detach().std())
        dim, styles = embeddings.size(1), len(config.styles)
        self.style_vectors = nn.Parameter(torch.zeros(styles, dim))
        self.style_head, self.edit_head = nn.Linear(dim, styles), nn.Linear(dim, styles)
        for head in (self.style_head, self.edit_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)
        # transformers 5 is renaming this argument.
        has_new_name = "cache" in inspect.signature(self.backbone.forward).parameters
        self._cache_name = "cache" if has_new_name else "past_key_values"
        self._tuners = []  # a list, so that the backbone is not a submodule twice
        if config.lora_rank:
            peft = import_needed("peft")
            lora = peft.LoraConfig(
                r=config.lora_rank, lora_alpha=2 * config.lora_rank, target_modules="all-linear"
            )
            self._tuners.append(peft.LoraModel(self.backbone, lora, "default"))
        else:  # few tokens occur in the pairs, and moving them alone would spoil the copying of the others
            for layer in (self.backbone.get_input_embeddings(), self.backbone.get_output_embeddings()):
                layer.requires_grad_(False)

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        for name, keywords in NETWORK_FLAGS.items():
            parser.add_argument(flag_of(name), **keywords)

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "Editor":
        if task.saved_config is not None:
            # A run that starts from a checkpoint may learn to write more styles.
            network = cls.from_config(replace(EditorConfig(**task.saved_config), targets=args.targets))
        else:
            backbone = load_backbone(args.backbone, args.backbone_digest)
            config = EditorConfig(
                args.backbone, digest_of(backbone), args.lora_rank, list(task.styles), args.targets
            )
            network = cls(config, backbone)
            if args.init:
                network.start_from(Path(args.init))
        network.pair_files = list(map(Path, args.pairs))
        network.are_corrections = getattr(args, "are_corrections", False)
        return network

    @classmethod
    def from_config(cls, config: EditorConfig) -> "Editor":
        return cls(config, load_backbone(config.backbone, config.digest))

    @property
    def device(self) -> torch.device:
        return self.style_vectors.device

    def train(self, mode: bool = True) -> "Editor":
        """The backbone's dropout stays off. Runs are too short to gain from it, and it is slow on a CPU."""
        super().train(mode)
        self.backbone.eval()
        return self

    def read(self, tokens: Tensor, present: Tensor) -> Reading:
        states = self.backbone.get_encoder()(input_ids=tokens, attention_mask=present).last_hidden_state
        heads = ((head.weight, head.bias) for head in (self.style_head, self.edit_head))
        return read_heads(states, present, *heads)

    def decoding(self, states: Tensor, present: Tensor, targets: Tensor) -> DecodingStep:
        cache = None

        def step(previous: Tensor, owners: Tensor, parents: Tensor) -> Logits:
            nonlocal cache
            if cache is not None:
                cache.reorder_cache(parents)
            logits, cache = self(previous, states[owners], present[owners], targets[owners], cache)
            return Logits(lambda rows: logits[rows, -1, : self.tokens.size])

        return step

    def forward(
        self, previous: Tensor, states: Tensor, present: Tensor, targets: Tensor, cache: Any = None
    ) -> tuple[Tensor, Any]:
        """The logits of the tokens after `previous` [batch, steps], and the cache to pass with the next ones.

        states [batch, length, dim] and present [batch, length] are the source's; targets [batch] are styles.
        """
        embedded = self.backbone.get_decoder().embed_tokens(previous)
        embedded = embedded + self.style_embeddings(targets).unsqueeze(1)
        output = self.backbone(
            encoder_outputs=(states,),
            attention_mask=present,
            decoder_inputs_embeds=embedded,
            **{self._cache_name: cache},
            use_cache=not torch.is_grad_enabled(),
        )
        return output.logits, output.get(self._cache_name)

    def style_embeddings(self, styles: Tensor) -> Tensor:
        """styles [batch] -> [batch, dim]."""
        return self._style_scale * functional.embedding(styles, self.style_vectors)

    def logits_among(self, vocabulary: Tensor, *inputs: Tensor) -> Tensor:
        """`forward`'s logits [batch, steps, len(vocabulary)] for these tokens alone, which costs far less."""
        head, features = self.backbone.get_output_embeddings(), []

        def intercept(_: nn.Module, arguments: tuple[Tensor]) -> tuple[Tensor]:
            features.append(arguments[0])  # as each kind of backbone scales them
            return (arguments[0][:, :0],)

        with head.register_forward_pre_hook(intercept):
            self(*inputs)
        bias = getattr(self.backbone, "final_logits_bias", None)  # [1, vocabulary]
        return functional.linear(
            features[0], head.weight[vocabulary], None if bias is None else bias[0, vocabulary]
        )

    def merge_adapter(self) -> None:
        """Fold it into the backbone, which then runs faster and can be saved whole."""
        if self._tuners:
            with warnings.catch_warnings():  # Flan-T5's embeddings were never tied, despite its config
                warnings.filterwarnings("ignore", "Input and output embeddings are no longer tied")
                self._tuners.pop().merge_and_unload()
            self.backbone.requires_grad_(False)

    def start_from(self, folder: Path) -> None:
        """Take an exported editor's weights, and the threshold that was chosen for them."""
        with_exported_weights(self, folder, self.device)
        self.config = replace(self.config, least_change=EditorConfig(**exported_config(folder)).least_change)

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """Without what stays as the backbone has it."""
        frozen = self._frozen_names()
        weights = super().state_dict(*args, **kwargs)
        for name in frozen:
            del weights[kwargs.get("prefix", "") + name]
        return weights

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, **unused: Any) -> Any:
        """Weights of the backbone itself may be absent. An adapter's and the heads' may not."""
        missing, unexpected = nn.Module.load_state_dict(self, state_dict, strict=False)
        needed = [name for name in missing if not name.startswith("backbone.")]
        has_adapter = any(".lora_" in name for name in state_dict)
        needed += [name for name in missing if ".lora_" in name and has_adapter]
        if needed or unexpected:
            raise InputError(
                f"these weights do not fit {self.config.backbone}: see {[*needed, *unexpected][0]}"
            )

    def _frozen_names(self) -> list[str]:
        everything = nn.Module.state_dict(self.backbone, prefix="backbone.", keep_vars=True)
        return [name for name, weight in everything.items() if not weight.requires_grad]
