"""The real judges of joint, on 80 of Yelp's test sources. Nonsense must not win."""

import pytest

from mask_transformer_plugin.evaluation.benchmark import Benchmark
from mask_transformer_plugin.evaluation.joint.style_probe import SETTINGS
from mask_transformer_plugin.evaluation.outputs import System
from mask_transformer_plugin.evaluation.scoring import evaluate
from mask_transformer_plugin.files.input_file import read_lines

STYLES = ("neg", "pos")
APPENDED = {"pos": "superb wonderful", "neg": "awful disgusting"}
STOCK = {"pos": "the food was great .", "neg": "the food was terrible ."}


@pytest.fixture(scope="module")
def evaluation(yelp, tmp_path_factory):
    def sample(path):
        return read_lines(path)[::12][:40]

    corpus = tmp_path_factory.mktemp("yelp")
    for style in STYLES:
        train, test = read_lines(yelp / f"train.{style}.txt")[::25], sample(yelp / f"test.{style}.txt")
        for split, lines in (("train", train), ("test", test)):
            (corpus / f"{split}.{style}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    benchmark = Benchmark.load(corpus, "test")
    outputs = {}
    for direction in benchmark.directions:
        sources, target = benchmark.sources(direction), direction.target
        dirr = sample(yelp / "outputs" / "DIRR" / f"test.{direction.source}.txt")
        systems = {
            "DIRR": dirr,
            "DIRR as prose": [line.replace(" n't", "n't").replace(" .", ".").capitalize() for line in dirr],
            "unchanged": sources,
            "appended": [f"{source} {APPENDED[target]}" for source in sources],
            "appended before the mark": [
                f"{source.rstrip(' .!?')} {APPENDED[target]} ." for source in sources
            ],
            "stock": [STOCK[target]] * len(sources),
            "unrelated": benchmark.corpus.splits["test"][target],
        }
        for name, lines in systems.items():
            outputs.setdefault(name, {})[direction] = lines
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path_factory.mktemp("judges")))
        patch.setitem(SETTINGS, "probe_texts", 500)  # a quarter of the time
        return evaluate(benchmark, [System(name, own) for name, own in outputs.items()], resamples=0)


@pytest.fixture(scope="module")
def joint(evaluation):
    return {system.name: system.total.estimates["joint"].value for system in evaluation.systems}


@pytest.mark.parametrize("name", ["unchanged", "appended", "appended before the mark", "stock", "unrelated"])
def test_nonsense_scores_under_half_of_dirr(joint, name):
    assert joint[name] < joint["DIRR"] / 2


def test_case_and_tokenisation_change_nothing(joint):
    assert joint["DIRR as prose"] == joint["DIRR"]


def test_the_probe_knows_real_sentences(evaluation):
    assert evaluation.checks["joint_style"].accuracy >= 90
