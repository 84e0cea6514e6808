from functools import cache

import pytest
from tiny_editor import pairs_file, tiny_backbone

from mask_transformer_plugin.methods.editor import beam_search
from mask_transformer_plugin.methods.editor.backbone import BACKBONE_VARIABLE


@pytest.fixture(autouse=True)
def no_other_backbone(monkeypatch):
    monkeypatch.delenv(BACKBONE_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def quick_runs():
    """A tiny run spends its time on outputs that never end."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(beam_search, "_LENGTH_RATIO", 0)
        patch.setattr(beam_search, "_LENGTH_EXTRA", 12)
        yield


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a tiny random model of a kind."""
    return cache(lambda kind="bart", seed=0: tiny_backbone(tmp_path_factory.mktemp(kind), kind, seed))


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return pairs_file(tmp_path_factory.mktemp("pairs") / "pairs.csv")
