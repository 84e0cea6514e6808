import os
import time
from pathlib import Path
from string import ascii_lowercase
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock
from forks import quicken_libraries
from hypothesis import settings
from support import ENVIRONMENT, PLUGIN, run

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.corpus.synthetic import write_synthetic_corpus
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.search.protection import Protection
from mask_transformer_plugin.tasks.masked_style_transfer import MaskedStyleTransferTask

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")
torch.set_num_threads(1)
quicken_libraries()

# Started first, so that no worker is left alone with one of them at the end.
_LONG_FILES = (
    "test_published_scores.py",
    "test_scripts.py",
    "test_joint_judges.py",
    "test_fairseq_commands.py",
    "test_infill_commands.py",
)


def pytest_collection_modifyitems(items):
    """One worker trains the shared model, while the others run the files that would wait for it."""
    needing = dict.fromkeys(item.path for item in items if "checkpoint" in item.fixturenames)
    first = next(iter(needing), None)
    items.sort(key=lambda item: (item.path != first, item.path.name not in _LONG_FILES, item.path in needing))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """So that tiny editors do not push the user's own out of the cache."""
    ENVIRONMENT["MASK_TRANSFORMER_CACHE"] = os.environ["MASK_TRANSFORMER_CACHE"] = str(
        tmp_path_factory.mktemp("cache")
    )


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is a folder that `make(folder)` has filled, in whichever worker asked first."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder_of(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (done := root / f"{name}.done").exists():
                (root / name).mkdir(exist_ok=True)
                make(root / name)
                done.touch()
        return root / name

    return folder_of


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def unprotected_names(monkeypatch):
    """The stored outputs are the networks' own, and garble a name that `transfer` keeps."""
    monkeypatch.setattr(Protection, "facts", lambda self, request, with_ratings: set())


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    """fairseq-train takes its options for 16 bits only there. The arithmetic runs on a CPU too."""
    monkeypatch.setattr("mask_transformer_plugin.tasks.supported_options.CommandLine.on_gpu", True)


@pytest.fixture
def command(capsys):
    """Run `mask-transformer` in this process, check its exit status, and return what it printed."""

    def run_command(*arguments, status=0):
        capsys.readouterr()
        returned = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run_command


@pytest.fixture
def clock(monkeypatch):
    """Time stands still at `clock.now`, but for `clock.seconds_for(task, update)` in each update."""
    clock = SimpleNamespace(now=0.0, seconds_for=lambda task, update: 1)
    step = MaskedStyleTransferTask.optimizer_step

    def timed_step(task, optimizer, model, update_num):
        clock.now += clock.seconds_for(task, update_num)
        step(task, optimizer, model, update_num)

    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(MaskedStyleTransferTask, "optimizer_step", timed_step)
    return clock


@pytest.fixture(scope="session")
def yelp():
    if not os.environ.get("MASK_TRANSFORMER_CORPORA"):
        pytest.skip("MASK_TRANSFORMER_CORPORA is not set")
    return Path(os.environ["MASK_TRANSFORMER_CORPORA"]) / "yelp"


def _prepare(folder, styles, train):
    write_synthetic_corpus(folder / "corpus", styles=styles, train=train, valid=40, test=20)
    small = ["--classifier-dim", "32", "--classifier-epochs", "6", "--classifier-lr", "0.01"]
    small += ["--ranker-dim", "48", "--ranker-epochs", "8"]
    assert main(["prepare", str(folder / "corpus"), "--out", str(folder / "prepared"), *small]) == 0


@pytest.fixture(scope="session")
def prepared(made_once):
    return made_once("two styles é", lambda at: _prepare(at, ["negative", "positive"], 2000)) / "prepared"


@pytest.fixture(scope="session")
def prepared_three(made_once):
    return made_once("three", lambda at: _prepare(at, ["negative", "neutral", "positive"], 300)) / "prepared"


@pytest.fixture(scope="session")
def corpus(prepared):
    return prepared.with_name("corpus")


@pytest.fixture(scope="session")
def checkpoint(prepared, made_once):
    """A generator that has really learnt the synthetic corpus, with fairseq's default criterion."""
    sizes = [
        "--embed-dim",
        "64",
        "--ffn-dim",
        "128",
        "--encoder-layers",
        "2",
        "--decoder-layers",
        "1",
        "--dropout",
        "0",
    ]
    length = ["--max-update", 1000, "--batch-size", 32, "--save-interval", 99, "--validate-interval", 99]
    length += ["--warmup-updates", 0]  # tests expect this very model, whatever the default is
    arguments = [*PLUGIN, "--arch", "mask_transformer_small", *sizes, *length, "--save-interval-updates", 0]
    folder = made_once("trained", lambda at: run("fairseq-train", prepared, *arguments, cwd=at))
    return folder / "checkpoints" / "checkpoint_best.pt"


@pytest.fixture(scope="session")
def model_folder(prepared, checkpoint, made_once):
    def export(_):
        assert (
            main(["export", str(prepared), str(checkpoint), "--out", str(prepared.with_name("model"))]) == 0
        )

    made_once("exported", export)
    return prepared.with_name("model")


@pytest.fixture(scope="session")
def model(model_folder):
    return StyleTransfer.load(model_folder, device="cpu")


@pytest.fixture(scope="session")
def negative(corpus):
    return read_lines(corpus / "valid.negative.txt")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random BERT of two layers, which spells most words letter by letter."""
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "was", *".,!'", *ascii_lowercase]
    pieces += [f"##{letter}" for letter in ascii_lowercase]
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=64, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder
