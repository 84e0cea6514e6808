"""The architectures, and the generator's sizes."""

from dataclasses import dataclass, field

from ...errors import InputError


@dataclass(frozen=True)
class GeneratorConfig:
    """The defaults are the paper's."""

    embed_dim: int = field(default=256, metadata={"help": "width of the embeddings and the layers"})
    ffn_dim: int = field(default=1024, metadata={"help": "width of the feed-forward blocks"})
    attention_heads: int = field(default=8, metadata={"help": "heads in each attention block"})
    encoder_layers: int = field(default=4, metadata={"help": "layers of the encoder and the discriminator"})
    decoder_layers: int = field(default=4, metadata={"help": "layers of the decoder"})
    dropout: float = field(default=0.0, metadata={"help": "dropout on embeddings and on each block's output"})

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "dropout" and value < 1:
                raise InputError(f"--{name.replace('_', '-')} must be at least 1; got {value}")
        if self.embed_dim % self.attention_heads or self.embed_dim % 2:
            raise InputError(
                f"--embed-dim must be even and a multiple of --attention-heads ({self.attention_heads}); "
                f"got {self.embed_dim}"
            )


ARCHITECTURES = {
    "mask_transformer": GeneratorConfig(),
    "mask_transformer_small": GeneratorConfig(
        embed_dim=128, ffn_dim=512, attention_heads=4, encoder_layers=3, decoder_layers=1
    ),
}
