"""Linear layers in 8-bit integers, which a CPU multiplies two to four times as fast."""

import warnings

import torch
from torch import Tensor, nn

# Seven bits, since without VNNI instructions a CPU adds two products in 16 bits, which eight would overflow.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS, _INPUT_ZERO = 127, 128


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and "fbgemm" in torch.backends.quantized.supported_engines


@torch.no_grad()
def quantized(weight: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """weight [outputs, inputs] in integers, each output's scale, and the bias."""
    scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LEVELS
    rounded = (weight / scales.unsqueeze(1)).round_().to(torch.int8)
    return rounded, scales, torch.zeros_like(scales) if bias is None else bias.clone()


class Int8Linear(nn.Module):
    """Each row of the input has a scale of its own. With torch's own layer, a batch's texts share one, and so
    change each other's outputs.
    """

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor) -> None:
        """As `quantized` gives them."""
        super().__init__()
        self.out_features, self._bias = len(weight), bias
        self.weight = bias.new_empty(0)  # transformers asks for its type
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # deprecated, but present in every torch that fairseq runs on
            rounded = torch._make_per_channel_quantized_tensor(weight, scales.double(), 0 * scales.long(), 0)
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> Tensor:
        lowest, highest = inputs.amin(dim=-1, keepdim=True), inputs.amax(dim=-1, keepdim=True)  # [..., 1]
        scales = torch.maximum(highest, -lowest).clamp_(min=1e-12)
        products = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs / scales, 1 / _INPUT_LEVELS, _INPUT_ZERO, self._packed
        )
        return torch.addcmul(self._bias, products, scales, out=products)


def to_int8(module: nn.Module) -> None:
    """Replace every linear layer inside it."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(*quantized(child.weight, child.bias)))
        else:
            to_int8(child)
