import os
import subprocess
import sys

import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.inference.workers import shared_among


@pytest.mark.parametrize("options", [[], ["--decoding", "plain", "--engine", "ctranslate2"]])
def test_workers_give_the_same_lines_as_one_process(model_folder, corpus, command, tmp_path, options):
    lines = (corpus / "train.negative.txt").read_text().splitlines()[:101]
    (tmp_path / "in").write_text("\n".join(lines))
    line = [
        "transfer",
        "--model",
        model_folder,
        "--to",
        "positive",
        "--device",
        "cpu",
        *options,
        tmp_path / "in",
    ]
    assert command(*line, "--workers", 3).out == command(*line, "--workers", 1).out != "\n".join([*lines, ""])


def test_each_worker_takes_a_share_and_a_killed_one_is_named():
    parent, numbers = os.getpid(), list(map(str, range(65)))
    with shared_among(2, lambda texts: [(text, os.getpid() == parent) for text in texts]) as process:
        assert process(numbers) == [(text, int(text) % 2 == 0) for text in numbers]
        long_and_short = [text * (1 + 50 * (int(text) % 2)) for text in numbers[:64]]
        texts, is_own = zip(*process(long_and_short), strict=True)
        assert list(texts) == long_and_short and sum(is_own[::2]) == sum(is_own[1::2]) == 16
    with (
        pytest.raises(InputError, match="a worker was killed"),
        shared_among(2, lambda texts: texts if os.getpid() == parent else os._exit(9)) as process,
    ):
        process(numbers)


_MANY_SHAPES = """
import sys, torch
from mask_transformer_plugin.cli.main import main
assert main(["mask", "--model", sys.argv[1], "--device", "cpu"]) == 0
with torch.inference_mode():
    for rows in [*range(1, 200), 1]:
        print("next shape", flush=True)
        torch.nn.LSTM(4, 4)(torch.ones(2, rows, 4))
"""


def test_a_filter_does_not_keep_a_kernel_for_every_shape_of_batch(model_folder, monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("ONEDNN_VERBOSE", "profile_create")
    command = [sys.executable, "-c", _MANY_SHAPES, str(model_folder)]
    log = subprocess.check_output(command, input="The soup was cold.\n", text=True)
    if ",rnn," not in log:
        pytest.skip("this build of torch does not run LSTMs by oneDNN")
    assert "cache_miss,cpu,rnn," in log.rpartition("next shape")[2]  # the first shape's was dropped
