import pytest
from support import SHORT_ROUNDS, TINY
from tiny_editor import STORED_EDITOR, pairs_file


@pytest.fixture
def tiny_run(request, tmp_path, monkeypatch):
    """`tiny_run(method)` is fairseq-train's options for a run of a fraction of a second, with every stage."""
    monkeypatch.setattr("mask_transformer_plugin.methods.infill.soft_sampling._CLASSIFIER_SENTENCES", 12)
    monkeypatch.setattr("mask_transformer_plugin.methods.editor.beam_search._LENGTH_RATIO", 0)
    monkeypatch.setattr("mask_transformer_plugin.methods.editor.beam_search._LENGTH_EXTRA", 6)
    monkeypatch.chdir(tmp_path)

    def options_of(method="transformer"):
        if method == "transformer":
            own = [*TINY.split(), *SHORT_ROUNDS]
        elif method == "infill":
            own = ["--arch", "mask_infill", "--encoder", request.getfixturevalue("tiny_encoder")]
            own += ["--criterion", "style_discriminator", "--reconstruction-updates", 2]
        else:
            own = ["--arch", "mask_editor", "--backbone", STORED_EDITOR / "backbone"]
            own += ["--pairs", pairs_file(tmp_path / "pairs.csv")]
        return [*own, "--batch-size", 8, "--valid-transfers", 2, "--log-format", "none", "--cpu"]

    return options_of
