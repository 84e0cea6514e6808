import pytest
import torch
from torch import nn

from mask_transformer_plugin.nn.int8 import has_int8, to_int8

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 CPU")


@torch.inference_mode()
def test_a_row_s_output_is_near_the_exact_one_and_does_not_depend_on_its_batch():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(64, 32), nn.Sequential(nn.Linear(32, 8, bias=False)))
    inputs = torch.randn(3, 5, 64) * torch.tensor([1.0, 1000.0, 0.0])[:, None, None]
    exact = network(inputs)
    to_int8(network)
    found = network(inputs)
    assert not any(isinstance(each, nn.Linear) for each in network.modules())
    assert ((found - exact).norm(dim=(1, 2)) < 0.04 * exact.norm(dim=(1, 2))).all()
    assert torch.equal(network(inputs[:1, :2]), found[:1, :2])
