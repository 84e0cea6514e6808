"""`augment`, and going on with an interrupted run."""

import csv
import json

import pytest
from support import STORED

import mask_transformer_plugin
from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.inference import augmentation, journal, streaming

MODEL = STORED / "v1" / "model"
BAD, GOOD, OTHER = "The soup was awful.", "The waiter was great.", "The room was awful."


@pytest.fixture(scope="module")
def flipped():
    model = StyleTransfer.load(MODEL, device="cpu")
    jobs = [(BAD, "negative", "positive"), (GOOD, "positive", "negative"), (OTHER, "negative", "positive")]
    return {text: model.transfer([text], to, source_style=source)[0] for text, source, to in jobs}


@pytest.fixture
def augment(tmp_path, command):
    def run(content, *options, name="in.csv", status=0):
        (tmp_path / name).write_text(content)
        out = tmp_path / f"out-{name}"
        done = command("augment", tmp_path / name, "--model", MODEL, "--out", out, *options, status=status)
        return out.read_text() if out.exists() else None, done.err

    return run


def test_copies_follow_the_rows_in_the_table_s_own_columns_and_labels(augment, flipped):
    table = f"id,stars,review\na,1,{BAD}\nb,3,{OTHER}\n\nc,5,{GOOD}\nd,2,12:30\n"
    written, err = augment(table, "--style-column=stars", "--style=negative=1,2", "--style=positive=4-5")
    assert list(filter(None, csv.reader(written.splitlines()))) == [
        ["id", "stars", "review", "source_row", "quality"],
        ["a", "1", BAD, "", ""],
        ["b", "3", OTHER, "", ""],
        ["c", "5", GOOD, "", ""],
        ["d", "2", "12:30", "", ""],
        ["a", "5", flipped[BAD].text, "1", str(round(flipped[BAD].quality, 3))],
        ["c", "1", flipped[GOOD].text, "3", str(round(flipped[GOOD].quality, 3))],
    ]
    assert "1 rows have no label" in err and err.endswith("4 rows; 2 copies kept, 1 dropped (1 no_style)\n")


def test_a_number_stays_a_number_and_a_style_without_rows_gets_its_rule_s_label(augment, flipped):
    rows = "".join(json.dumps({"text": text, "label": 0}) + "\n" for text in (BAD, OTHER))
    written, _ = augment(rows, "--style", "negative=0", "--style", "positive=1", name="in.jsonl")
    last = json.loads(written.splitlines()[-1])
    assert (last["text"], last["label"], last["source_row"]) == (flipped[OTHER].text, 1, 2)


def test_labels_that_name_the_styles_need_no_rule_and_min_quality_drops_copies(tmp_path):
    (tmp_path / "in.csv").write_text(f"text,label\n{BAD},Negative\n{GOOD},POSITIVE\n")
    options = {"model": MODEL, "out": tmp_path / "out.csv", "overwrite": True}
    counts = mask_transformer_plugin.augment(tmp_path / "in.csv", min_quality=1, **options)
    assert counts == {"rows": 2, "kept": 0, "dropped": 2}
    assert mask_transformer_plugin.augment(tmp_path / "in.csv", **options)["kept"] == 2
    with open(tmp_path / "out.csv", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)][2:] == ["POSITIVE", "Negative"]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("in.csv", [], "say which is which with --style negative=LABEL --style positive=LABEL"),
        ("in.csv", ["--style", "neg=0"], "the model's styles are negative, positive"),
        ("in.txt", [], "augment needs a table"),
    ],
)
def test_a_table_that_cannot_be_matched_to_the_styles_is_refused(augment, name, options, cause):
    written, err = augment(f"text,label\n{BAD},0\n{GOOD},1\n", *options, name=name, status=2)
    assert written is None and cause in err


@pytest.mark.parametrize("name", ["transfer", "augment"])
@pytest.mark.parametrize("change", ["nothing", "a cut-off line", "a text", "an option"])
def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, command, monkeypatch, name, change):
    seen, stop_at, transfer = [], [OTHER], StyleTransfer.transfer

    def watched(self, texts, *arguments, **options):
        if stop_at and stop_at[0] in texts:
            raise KeyboardInterrupt
        seen.extend(texts)
        return transfer(self, texts, *arguments, **options)

    monkeypatch.setattr(StyleTransfer, "transfer", watched)
    monkeypatch.setattr(journal, "_WORTH_KEEPING", 0)
    for module, pacing in ((each, streaming.Pacing(1, 1)) for each in (augmentation, streaming)):
        monkeypatch.setattr(module, "Pacing", lambda pacing=pacing: pacing)
    texts = [BAD, "The bread was awful.", OTHER]

    def run(out, *options, status=0):
        (tmp_path / "in.csv").write_text("text,label\n" + "".join(f"{text},0\n" for text in texts))
        own = ["--to", "positive"] if name == "transfer" else ["--style=negative=0", "--style=positive=1"]
        line = [name, tmp_path / "in.csv", "--model", MODEL, "--out", tmp_path / out, *own, *options]
        return command(*line, status=status)

    assert "repeat the command" in run("out.csv", status=130).err
    (kept,) = set(tmp_path.iterdir()) - {tmp_path / "in.csv"}
    if change == "a cut-off line":
        kept.write_bytes(kept.read_bytes()[:-9])
    if change == "a text":
        texts[1] = "The tea was awful."
    options = ["--min-quality", 0.001] * (change == "an option")
    seen.clear(), stop_at.clear()
    run("out.csv", *options)
    assert seen == texts[{"nothing": 2, "an option": 0}.get(change, 1) :] and not kept.exists()
    run("whole.csv", *options)
    assert (tmp_path / "out.csv").read_text() == (tmp_path / "whole.csv").read_text()
