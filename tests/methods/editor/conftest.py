import gc
from copy import deepcopy
from functools import cache

import pytest
from fairseq.dataclass import utils
from tiny_editor import pairs_file, tiny_backbone

from mask_transformer_plugin.methods.editor import beam_search
from mask_transformer_plugin.methods.editor.backbone import BACKBONE_VARIABLE


@pytest.fixture(autouse=True)
def no_other_backbone(monkeypatch):
    monkeypatch.delenv(BACKBONE_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def quick_runs():
    """A tiny run spends its time in hydra, in collecting garbage, and on outputs that never end."""
    compose, thresholds = utils.compose, gc.get_threshold()
    composed = cache(lambda name, overrides, strict: compose(name, list(overrides), strict))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            utils,
            "compose",
            lambda name, overrides, strict: deepcopy(composed(name, tuple(overrides), strict)),
        )
        patch.setattr(beam_search, "_LENGTH_RATIO", 0)
        patch.setattr(beam_search, "_LENGTH_EXTRA", 12)
        gc.set_threshold(200_000)
        yield
    gc.set_threshold(*thresholds)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a tiny random model of a kind."""
    return cache(lambda kind="bart", seed=0: tiny_backbone(tmp_path_factory.mktemp(kind), kind, seed))


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return pairs_file(tmp_path_factory.mktemp("pairs") / "pairs.csv")
