"""scripts/transfer_with_ray.py on a cluster of this machine alone. It needs the `ray` extra."""

import subprocess
import sys
import tempfile
from importlib.util import find_spec

import pytest
from support import ENVIRONMENT, ROOT, STORED

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.files.input_file import read_lines

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="ray is not installed")

MODEL = STORED / "v1" / "model"
# All runs share one cluster, which is slow to start.
DRIVER = """
import ray, runpy, shlex, sys
script, scratch, model, *lines = sys.argv[1:]
sizes = {"num_cpus": 4, "num_gpus": 0, "object_store_memory": 10**8}
ray.init("local", include_dashboard=False, _temp_dir=scratch, **sizes)
for line in lines:
    sys.argv = [script, "--model", model, *shlex.split(line)]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        print("refused:", stop)
"""


def run_on_a_local_cluster(folder, *lines):
    # Without this file Ray asks cloud providers' metadata addresses where it runs, even with statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    local = {"HOME": str(folder), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with tempfile.TemporaryDirectory() as scratch:  # short enough for the paths of its sockets
        line = [sys.executable, "-c", DRIVER, ROOT / "scripts/transfer_with_ray.py", scratch, MODEL, *lines]
        done = subprocess.run(
            line, cwd=folder, env=ENVIRONMENT | local, capture_output=True, text=True, timeout=500
        )
    assert done.returncode == 0, done.stderr[-4000:]
    return [line for line in done.stdout.splitlines() if line.startswith("refused:")]


def test_two_workers_give_the_outputs_of_one_process_and_bad_input_is_refused(tmp_path):
    import pyarrow as pa
    from pyarrow import parquet

    write_synthetic_corpus(tmp_path / "corpus", train=30, valid=1, test=1)
    texts = [*read_lines(tmp_path / "corpus/train.negative.txt"), "", "It was bad.\nIt was awful, café!"]
    model = StyleTransfer.load(MODEL, device="cpu")
    outputs = [each.text for each in model.transfer(texts, "positive", source_style="negative")]
    assert sum(map(str.__ne__, texts, outputs)) > 10
    table = pa.table({"id": range(34), "text": [None, *texts, None]})
    (tmp_path / "in").mkdir()
    for start in range(0, 34, 11):  # the last file has only a missing value
        parquet.write_table(table.slice(start, 11), tmp_path / f"in/{start:02}.parquet")

    refused = run_on_a_local_cluster(
        tmp_path,
        "in out --to positive --from negative --workers 2 --batch-size 5",
        "in out --to positive",
        "out again --to positive",
        "in again --to positive --text-column review",
        "in again --to nice",
    )
    wanted = table.append_column("text_positive", [[None, *outputs, None]])
    assert parquet.read_table(tmp_path / "out").to_pydict() == wanted.to_pydict()
    causes = ["already exists", "'text_positive' already", "no column 'review'", "unknown style 'nice'"]
    assert all(cause in line for cause, line in zip(causes, refused, strict=True)), refused
    assert not (tmp_path / "again").exists()
