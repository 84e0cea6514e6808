"""A network's weights as they are stored."""

from torch import Tensor, nn


def stored_weights(network: nn.Module, *, half: bool) -> dict[str, Tensor]:
    """On the CPU, and with `half` in 16 bits. A weight that has two names is still stored once."""
    copies: dict[int, Tensor] = {}
    weights = network.state_dict(keep_vars=True)
    for tensor in weights.values():
        copy = tensor.detach().cpu()
        copies[id(tensor)] = copy.half() if half and copy.is_floating_point() else copy
    return {name: copies[id(tensor)] for name, tensor in weights.items()}
