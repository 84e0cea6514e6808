"""What may stand for the corpus, and for a system."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.cli.main import main
from mask_transformer_plugin.corpus.documents import split_documents
from mask_transformer_plugin.data.prepared import PreparedFolder
from mask_transformer_plugin.evaluation.benchmark import Benchmark
from mask_transformer_plugin.evaluation.splits import CorpusSpec
from mask_transformer_plugin.files.input_file import read_lines
from mask_transformer_plugin.files.storage import json_digest
from mask_transformer_plugin.files.table import ReadingOptions

STORED_MODEL = Path(__file__).parents[1] / "stored" / "v1" / "model"
READING = [
    "--text-column",
    "review",
    "--style-column",
    "stars",
    "--style",
    "negative=1,2",
    "--style",
    "positive=5",
]
TINY = ["--classifier-dim", "8", "--classifier-epochs", "1", "--ranker-dim", "8", "--ranker-epochs", "1"]


def write_table(path, sentences=1):
    """Reviews with their stars. Some have two lines, and some come twice."""
    generator, rows = random.Random(0), []
    for number in range(600):
        stars = generator.choice([1, 2, 3, 5, 5])
        stem = {1: "bad", 2: "bad", 3: "fair", 5: "good"}[stars]
        words = (f"{stem}{generator.choice('abcdefghijklmnopqrst')}" for _ in range(sentences))
        gap = "\n" if number % 3 == 0 and sentences == 1 else " "
        text = " ".join(
            f"Our dish number {number} of that evening{gap}was really very {word}." for word in words
        )
        rows += [[f"note {number}", text, stars]] * (1 + (number % 5 == 0))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["note", "review", "stars"], *rows])
    return path


def prepare(table, seed):
    out = table.with_name("prepared")
    assert main(["prepare", str(table), "--out", str(out), "--seed", str(seed), *READING, *TINY]) == 0
    return out


def valid_sentences(prepared):
    folder, found = PreparedFolder(prepared), {}
    split = folder.split("valid")
    for index, style in enumerate(split.styles):
        found.setdefault(folder.styles[style], []).append(
            folder.preprocessor.subwords.decode(split.tokens(index))
        )
    return found


def model_of(prepared):
    """A stored generator with the dictionary of `prepared`, which is all that tells of the train split."""
    model = shutil.copytree(STORED_MODEL, prepared.with_name("model"))
    shutil.copy(prepared / "dictionary.tsv", model)
    manifest = json.loads((model / "model.json").read_text())
    del manifest["checksum"]
    manifest["masker"]["smoothing"] = PreparedFolder(prepared).manifest["masker"]["smoothing"]
    (model / "model.json").write_text(json.dumps(manifest | {"checksum": json_digest(manifest)}))
    return model


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "reviews.csv")


@pytest.fixture(scope="module")
def prepared_table(table):
    return prepare(table, seed=7)


@pytest.fixture(scope="module")
def table_model(prepared_table):
    return model_of(prepared_table)


@pytest.fixture
def copied(command, tmp_path):
    def copy(*options):
        command("baseline", "copy", *options, "--out", tmp_path / "copy", "--overwrite")
        return {path.name: read_lines(path) for path in (tmp_path / "copy").iterdir()}

    return copy


def test_a_table_has_the_held_out_rows_of_its_prepared_folder(copied, table, prepared_table):
    expected = {f"valid.{style}.txt": lines for style, lines in valid_sentences(prepared_table).items()}
    assert copied("--data", table, *READING, "--train-seed", 7) == expected
    assert copied("--data", prepared_table) == expected
    assert copied("--data", table, *READING) != expected


def test_the_judges_seed_holds_out_no_other_rows(command, copied, table, tmp_path):
    copied("--data", table, *READING)
    (record,) = command(
        "evaluate", "--data", table, *READING, "--seed", 7, "--json", tmp_path / "copy"
    ).records
    assert (record["copied"], record["self_bleu"]) == (100, 100)


def test_documents_are_held_out_whole_and_their_model_is_recognised(command, tmp_path):
    table = write_table(tmp_path / "reviews.csv", sentences=4)
    prepared = prepare(table, seed=1)
    options = ReadingOptions("review", "stars", styles=("negative=1,2", "positive=5"))
    corpus = Benchmark.load(CorpusSpec([str(table)], options)).corpus
    assert {text.count(".") for texts in corpus.splits["valid"].values() for text in texts} == {4}
    assert split_documents(corpus).splits["valid"] == valid_sentences(prepared)
    line = ["ratings", "write", "--data", table, *READING, "--to", "positive", model_of(prepared), "--out"]
    assert "cannot confirm" not in command(*line, tmp_path / "study").err
    assert "rows that it was trained on" in command(*line, tmp_path / "b", "--train-seed", 2, status=2).err


def test_pairs_and_a_folder_of_train_files_hold_out_the_same_rows(copied, write_files):
    lines = {style: [f"{style} {number}" for number in range(40)] for style in ("a", "b", "c")}
    folder = write_files("corpus", {f"train.{style}.txt": own for style, own in lines.items()})
    pairs = [part for style in lines for part in ("--data", f"{style}={folder}/train.{style}.txt")]
    outputs = copied(*pairs)
    assert outputs == copied("--data", folder)
    assert (len(outputs), outputs["valid.c.to-a.txt"]) == (6, random.Random(1).sample(lines["c"], 2))


def test_a_table_of_very_few_rows_is_scored_or_its_lack_is_named(command, write_files, tmp_path):
    rows = ["text,label", "so bad,neg", "too bad,neg", "so good,pos"]
    data = ["--data", write_files("few", {"t.csv": [*rows, "too good,pos"]}) / "t.csv"]
    command("baseline", "retrieve-only", *data, "--out", tmp_path / "out")
    assert command("evaluate", *data, "--json", tmp_path / "out").records[0]["sentences"] == 2
    (tmp_path / "out" / "valid.neg.txt").write_text("a\nb\n")
    assert (
        "has 2 lines, but neg in the valid split of"
        in command("evaluate", *data, tmp_path / "out", status=2).err
    )
    write_files("few", {"t.csv": [*rows, "so good,pos"]})
    assert "'pos' has one distinct sentence" in command("evaluate", *data, tmp_path / "out", status=2).err


def test_options_that_cannot_apply_are_refused(command, table, prepared_table, toy_corpus):
    for options, message in (
        ([table, *READING, "--split", "test"], "has no test split: leave out --split"),
        ([toy_corpus, "--train-seed", 2], "--train-seed has no effect"),
        ([prepared_table, "--train-seed", 7], "is prepared already"),
        ([table.with_name("absent.csv")], "absent.csv does not exist"),
    ):
        assert message in command("evaluate", "--data", *options, "ref0", status=2).err


def test_a_model_is_run_in_every_direction_as_transfer_runs_it(command, table, table_model, tmp_path):
    options = ["--data", table, *READING, "--train-seed", 7, "--json"]
    result = command("evaluate", *options, f"mine={table_model}", "--save-outputs", tmp_path / "out")
    assert "cannot confirm" not in result.err
    assert command("evaluate", *options, f"mine={tmp_path / 'out'}").records == result.records
    reading = ReadingOptions("review", "stars", styles=("negative=1,2", "positive=5"))
    benchmark, model = Benchmark.load(CorpusSpec([str(table)], reading, 7)), StyleTransfer.load(table_model)
    for direction in benchmark.directions:
        results = model.transfer(benchmark.texts(direction), direction.target, source_style=direction.source)
        saved = read_lines(tmp_path / "out" / f"valid.{direction.source}.txt")
        assert [line.split() for line in saved] == [each.text.split() for each in results]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_model_that_trained_on_the_held_out_rows_is_refused(command, table, table_model, seed):
    error = command("evaluate", "--data", table, *READING, "--train-seed", seed, table_model, status=2).err
    assert "scored on rows that it was trained on" in error and "--train-seed" in error


def test_a_model_of_another_corpus_is_scored_with_a_warning(command, table):
    result = command("evaluate", "--data", table, *READING, "--to", "positive", STORED_MODEL)
    assert "cannot confirm that model held out these rows" in result.err


def test_a_model_with_other_styles_is_named(command, toy_corpus):
    error = command("evaluate", "--data", toy_corpus, STORED_MODEL, status=2).err
    assert "has the styles negative, positive, but not neg, pos of" in error


def test_the_shipped_model_is_hidden_by_outputs_but_not_by_a_corpus(
    command, toy_corpus, flipped, monkeypatch
):
    monkeypatch.chdir(toy_corpus.parent)
    toy_corpus.rename("yelp")
    result = command("evaluate", "--data", "yelp", "--json", "yelp", "copy=./yelp")
    assert "running the model yelp on 4 texts, pos->neg" in result.err
    assert result.records[0]["copied"] < result.records[1]["copied"] == 100
    Path("yelp").rename("corpus")
    flipped.rename("yelp")
    assert "running the model" not in command("evaluate", "--data", "corpus", "yelp").err


def test_references_stand_for_a_system(command, toy_corpus, write_files, toy_lines):
    write_files("corpus", {"test.neg.ref0.txt": toy_lines("pos"), "test.pos.ref0.txt": toy_lines("neg")})
    records = command("evaluate", "--data", toy_corpus, "--json", "ref0", "people=ref0").records
    assert [(r["system"], r["acc"], r["ref_bleu"]) for r in records] == [
        ("ref0", 100, 100),
        ("people", 100, 100),
    ]
    assert "no ref1 for neg->pos" in command("evaluate", "--data", toy_corpus, "ref1", status=2).err


def test_without_a_train_split_only_what_learns_from_it_is_refused(
    command, copied, toy_corpus, toy_lines, tmp_path
):
    for path in toy_corpus.glob("train.*"):
        path.unlink()
    assert copied("--data", toy_corpus) == {f"test.{style}.txt": toy_lines(style) for style in ("neg", "pos")}
    for line in (["evaluate", tmp_path / "copy"], ["baseline", "template", "--out", tmp_path / "out"]):
        assert "has no train.<style>.txt files" in command(*line, "--data", toy_corpus, status=2).err
    line = ["baseline", "copy", "--data", toy_corpus, "--overwrite", "--out"]
    assert "holds a corpus" in command(*line, toy_corpus, status=2).err
    (toy_corpus / "test.pos.txt").unlink()
    assert "name the target with --to" in command(*line, tmp_path / "out", status=2).err
    command(*line, tmp_path / "out", "--to", "polite")
