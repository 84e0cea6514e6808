import pytest
import torch

from mask_transformer_plugin.nn.top_tokens import top_tokens


@pytest.mark.parametrize("size", [100, 1024, 1031])
@pytest.mark.parametrize("count", [1, 5])
def test_top_tokens_matches_torch_topk(size, count):
    logits = torch.randn(50, size)
    logits[0, -1], logits[1, :count] = 9, 9 + torch.arange(count)  # in the tail; all in one block
    assert all(map(torch.equal, top_tokens(logits, count), logits.topk(count)))
