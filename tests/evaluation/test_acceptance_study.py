"""Every answer here is synthetic: made up to test the arithmetic, and no judgement of any system."""

import csv
import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from mask_transformer_plugin.evaluation.ratings.agreement import cohen_kappa, mean_kappa

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored/ratings"
MEASURES = ("style", "meaning", "fluency", "acceptance")
# In the stored study, `copy` wrote 1b, 2a, 3a and 4b; `editor` wrote 1a, 3a, 4a and an empty output.
FIRST = ["study f6aa78 sheet 1", "1a 111", "1b 011", "2a 011", "3a 011", "4a 111", "4b 011"]
SECOND = ["study f6aa78 sheet 1", "1a 111", "1b 011", "2a 011", "3a 011", "4a 110", "4b 011"]


@pytest.fixture
def write(command, toy_corpus, flipped, tmp_path):
    def run(name, *options, reader="model", systems=None, data=toy_corpus, status=0):
        systems = systems or [f"copier={toy_corpus}", flipped, f"twin={flipped}"]
        arguments = ["--kind", "acceptance", "--reader", reader, "--data", data, "--out", tmp_path / name]
        command("ratings", "write", *arguments, *options, *systems, status=status)
        return tmp_path / name

    return run


@pytest.fixture
def read(command, write_files):
    def run(*files, options=(), key=STORED / "v2", suffix="txt", status=0):
        named = {f"reader-{number}.{suffix}": lines for number, lines in enumerate(files, start=1)}
        folder = write_files("answers", named)
        return command("ratings", "read", "--key", key, *(folder / n for n in named), *options, status=status)

    return run


def lines_of(path):
    return path.read_text(encoding="utf-8-sig").splitlines()


def rewrites_of(study, sheet=1):
    """(id, source, rewrite), in the sheet's order."""
    lines = lines_of(study / f"sheets/sheet-{sheet}.txt")
    sources = dict(match.groups() for line in lines if (match := re.fullmatch(r"(\d+) \[\w+\] (.*)", line)))
    matches = (re.fullmatch(r"((\d+)[a-z]+) (.*)", line) for line in lines)
    return [(match[1], sources[match[2]], match[3]) for match in matches if match]


def answer(study, marks):
    first = lines_of(study / "sheets/sheet-1.txt")[0]
    return [first, *(f"{name} {marks(source, rewrite)}" for name, source, rewrite in rewrites_of(study))]


def test_the_sheets_folder_is_blind_and_has_equal_rewrites_once(write, write_files, toy_corpus, flipped):
    prose = {
        name: [line.capitalize().replace(" .", ".") for line in lines_of(flipped / name)]
        for name in ("test.neg.txt", "test.pos.txt")
    }
    systems = [f"copier={toy_corpus}", flipped, write_files("prose", prose)]
    study = write("study", "--raters", 2, systems=systems)
    assert sorted(path.name for path in study.iterdir()) == ["key.json", "sheets"]
    handed = {path.name: path.read_text(encoding="utf-8") for path in (study / "sheets").iterdir()}
    assert sorted(handed) == ["instructions.txt", "sheet-1.txt", "sheet-2.txt"]
    assert not re.search("copier|flipped|prose", str(handed))
    first, second = rewrites_of(study), rewrites_of(study, 2)
    assert [name for name, _, _ in first] == [f"{n}{letter}" for n in range(1, 9) for letter in "ab"]
    assert {name[-1] for name, source, rewrite in first if source == rewrite} == {"a", "b"}
    assert first != second and sorted(first) == sorted(second)
    assert rewrites_of(write("again", systems=systems)) == first
    write("study", status=2)


def test_the_sample_does_not_depend_on_the_systems(write, flipped):
    studies = write("all", "--sentences", 2), write("one", "--sentences", 2, systems=[flipped])
    first, second = ({source for _, source, _ in rewrites_of(study)} for study in studies)
    assert first == second and len(first) == 4


def test_ids_go_on_after_z(write, write_files, read):
    systems = [write_files(f"s{n}", {"test.neg.txt": 4 * [f"take {n}"]}) for n in range(28)]
    study = write("study", "--to", "pos", "--sentences", 1, systems=systems)
    assert [name for name, _, _ in rewrites_of(study)][-3:] == ["1z", "1aa", "1ab"]
    answers = answer(study, lambda _, rewrite: "111" if rewrite == "take 27" else "000")
    assert [r["acceptance"] for r in read(answers, key=study, options=["--json"]).records] == 27 * [0] + [100]


def test_shares_count_an_empty_output_as_rejected_and_average_the_readers(read):
    copy, editor = read(FIRST, SECOND, options=["--json"]).records
    assert [copy[measure] for measure in MEASURES] == [0, 100, 100, 0]
    assert [editor[measure] for measure in MEASURES] == [50, 75, 62.5, 37.5]
    assert (editor["sentences"], editor["empty"], editor["readers"]) == (4, 1, 2)
    assert {name: own["acceptance"] for name, own in editor["directions"].items()} == {
        "neg->pos": 25,
        "pos->neg": 50,
    }
    assert copy["paired"] is None and editor["paired"]["acceptance"]["difference"] == 37.5
    # Of six rewrites, one reader accepts two and the other one of those: chance is (2 * 1 + 4 * 5) / 36.
    assert editor["agreement"]["acceptance"] == pytest.approx(
        {"exact": 500 / 6, "kappa": (30 - 22) / (36 - 22), "alpha": 1 - 11 * 2 / (2 * 3 * 9)}
    )
    assert editor["agreement"]["meaning"] == {"exact": 100, "kappa": None, "alpha": None}
    assert (editor["reader_kind"], editor["labels"]) == ("model", "model-labelled")


def test_intervals_are_over_sources_and_the_test_is_paired(write, write_files, read):
    """Three styles, so each source has two transfers. They get the same marks, and so count as one."""
    numbers = range(100)
    data = write_files("three", {"test.a.txt": numbers, "valid.b.txt": ["b"], "valid.c.txt": ["c"]})
    systems = [
        write_files(
            f"top{top}", {f"test.a.to-{t}.txt": ["yes" if n < top else "no" for n in numbers] for t in "bc"}
        )
        for top in (50, 58)
    ]
    study = write("study", data=data, systems=systems)
    answers = answer(study, lambda _, rewrite: "111" if rewrite == "yes" else "101")
    half, more = read(answers, key=study, options=["--json", "--against", "top58"]).records
    assert (half["acceptance"], more["acceptance"], half["sentences"]) == (50, 58, 200)
    assert half["intervals"]["acceptance"] == pytest.approx([40.2, 59.8], abs=1.5)  # 1.96 * sqrt(0.25 / 100)
    # The intervals overlap, but the difference's standard error is only sqrt(0.08 * 0.92 / 100).
    assert half["paired"]["acceptance"]["interval"] == pytest.approx([-13.3, -2.7], abs=1)
    assert half["paired"]["acceptance"]["p"] < 0.02 and half["paired"]["meaning"]["difference"] == -8


@pytest.mark.parametrize("layout", [[], ["--markdown"], ["--latex"]])
def test_every_table_says_that_a_model_read(read, layout):
    assert read(FIRST, SECOND, options=layout).out.count("(model-labelled)") == 4


def test_every_csv_row_says_that_a_model_read(read):
    rows = list(csv.DictReader(read(FIRST, SECOND, options=["--csv"]).out.splitlines()))
    assert all("model-labelled" in row["table"] for row in rows)
    assert (rows[1]["system"], float(rows[1]["acceptance"])) == ("editor", 37.5)


def test_marks_hold_the_text_as_it_was_written(read, tmp_path):
    for name in ("marks.jsonl", "marks.csv", "marks.csv"):
        read(FIRST, SECOND, options=["--marks", tmp_path / name])
    rows = [json.loads(line) for line in lines_of(tmp_path / "marks.jsonl")]
    assert list(csv.DictReader(lines_of(tmp_path / "marks.csv"))) == [
        {column: str(value) for column, value in row.items()} for row in rows
    ]
    assert len(rows) == 16
    assert rows[9] == {
        "study": "f6aa78",
        "reader_kind": "model",
        "labels": "model-labelled",
        "reader": "reader-2.txt",
        "system": "editor",
        "split": "test",
        "direction": "neg->pos",
        "source_style": "neg",
        "target_style": "pos",
        "line": 1,
        "source": "the kettle leaks .",
        "output": "The kettle never leaks.",
        "rewrite_id": "4a",
        "style": 1,
        "meaning": 1,
        "fluency": 0,
        "accepted": 0,
    }
    assert [rows[-1][column] for column in ("output", "rewrite_id", "meaning")] == ["", "", 0]


def test_marks_never_replace_another_file(read, write_files):
    sheet = write_files("kept", {"sheet.csv": ["item,style"]}) / "sheet.csv"
    assert "is not a file of marks" in read(FIRST, options=["--marks", sheet], status=2).err
    assert lines_of(sheet) == ["item,style"]
    assert ".csv or .jsonl" in read(FIRST, options=["--marks", sheet.with_suffix(".xlsx")], status=2).err


def test_answers_may_be_spaced_fenced_reordered_and_joined_from_parts(read):
    loose = [
        "```",
        "Study F6AA78 sheet 1",
        "4B: 0 1 1",
        "",
        "1a\t111",
        "1b,0,1,1",
        FIRST[0],
        *FIRST[3:6],
        "```",
    ]
    assert read(loose).out == read(FIRST).out


def test_all_faulty_answers_are_named_with_their_lines(read):
    faulty = [FIRST[0], "1a 11", "1b 121", "2a 011", "2a 111", "9z 111", "Done!", "4a 1111"]
    faults = read(faulty, SECOND[:-1], status=2).err.splitlines()
    assert [fault.rpartition("reader-")[2] for fault in faults] == [
        "1.txt, line 2: 1a needs three digits, 0 or 1; got '11'",
        "1.txt, line 3: 1b needs three digits, 0 or 1; got '121'",
        "1.txt, line 5: 2a is also answered on line 4",
        "1.txt, line 6: the study has no rewrite '9z'",
        "1.txt, line 7: expected an id and three digits, such as `12a 101`; got 'done!'",
        "1.txt, line 8: 4a needs three digits, 0 or 1; got '1111'",
        "1.txt: no answer for 3a (line 11 of sheet-1.txt)",
        "1.txt: no answer for 4b (line 15 of sheet-1.txt)",
        "2.txt: no answer for 4b (line 15 of sheet-1.txt)",
    ]
    faults = read(FIRST + 50 * ["?"], status=2).err.splitlines()
    assert len(faults) == 21 and faults[-1].endswith("and 30 more faults")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["study 123abc sheet 1", *FIRST[1:]], "line 1: these answers are for the study 123abc"),
        ([*FIRST, "study 123abc sheet 1"], "line 8: these answers are for the study 123abc"),
        (FIRST[1:], "does not name its study"),
        (lines_of(STORED / "v2/sheets/sheet-1.txt"), "is the sheet itself"),
    ],
)
def test_answers_must_be_to_this_study(read, lines, message):
    assert message in read(lines, status=2).err


def test_people_fill_in_a_spreadsheet(write, write_files, read):
    write_files("flipped", {"test.neg.txt": ["=1+1", "@x", "-2", "+3"]})
    study = write("study", reader="people")
    header, *rows = csv.reader(lines_of(study / "sheets/sheet-2.csv"))
    assert header == ["item", "target", "source", "output", "style", "meaning", "fluency"]
    assert {"'= 1 + 1", "'@ x", "'- 2", "'+ 3"} < {row[3] for row in rows}
    filled = ["item;fluency;meaning;style"]
    filled += [f"{row[0]};1,0;TRUE;{'no' if row[2] == row[3] else 1}" for row in rows]
    sheet = {"key": study, "suffix": "csv"}
    copier, flipped, _ = read(filled, options=["--json"], **sheet).records
    assert [copier[measure] for measure in MEASURES] == [0, 100, 100, 0]
    assert (flipped["acceptance"], flipped["labels"]) == (100, "labelled by people")

    faulty = [filled[0], f"{rows[0][0]};2;;1", f"{rows[1][0]};1;1;1;1", *filled[3:-1]]
    first, second, third = read(faulty, status=2, **sheet).err.splitlines()
    assert first.endswith("line 2: meaning is blank; fluency must be 1 or 0, not '2'")
    assert "line 3: more cells than the header" in second
    assert f"no answer for {rows[-1][0]}" in third
    assert "not filled in" in read(lines_of(study / "sheets/sheet-1.csv"), status=2, **sheet).err
    other = write("other", "--seed", 2, reader="people")
    assert "from another study" in read(filled, key=other, suffix="csv", status=2).err


def test_options_of_the_other_kind_are_refused(command, read, toy_corpus, flipped, tmp_path):
    write = ["ratings", "write", "--data", toy_corpus, "--out", tmp_path / "study", flipped]
    assert "needs --reader" in command(*write, "--kind", "acceptance", status=2).err
    assert "--reader model needs --kind acceptance" in command(*write, "--reader", "model", status=2).err
    assert (
        "for acceptance studies" in read([], key=STORED / "v1", options=["--against", "copy"], status=2).err
    )
    assert "(copy, editor); got nobody" in read(FIRST, options=["--against", "nobody"], status=2).err


def test_a_stored_study_of_format_version_1_opens(read):
    header, *rows = csv.reader(lines_of(STORED / "v1/sheet-1.csv"))
    filled = ["item,style,content,fluency"]
    filled += [f"{row[0]},{'1,5,5' if row[2] == row[3] else '4,3,2'}" for row in rows]
    records = read(filled, key=STORED / "v1", suffix="csv", options=["--json"]).records
    assert [[record[name] for name in ("system", *header[4:])] for record in records] == [
        ["copy", 1, 5, 5],
        ["editor", 4, 3, 2],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 1}, "is not the key"),
        ({"format_version": 3}, "later release"),
        ({"reader": "people"}, "it was changed"),
    ],
)
def test_a_changed_key_is_refused(read, write_files, change, message):
    key = json.loads((STORED / "v2/key.json").read_text(encoding="utf-8"))
    assert key["format_version"] == 2
    folder = write_files("changed", {"key.json": [json.dumps(key | change)]})
    assert message in read(FIRST, key=folder, status=2).err


def test_kappa_matches_a_worked_example():
    # Both say yes 20 times and no 15 times of 50; chance is 0.5 * 0.6 + 0.5 * 0.4.
    first, second = 25 * [1] + 25 * [0], 20 * [1] + 5 * [0] + 10 * [1] + 15 * [0]
    assert cohen_kappa(first, second) == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert mean_kappa(list(zip(first, second, first, strict=True))) == pytest.approx((0.4 + 1 + 0.4) / 3)
    assert mean_kappa([[1], [0]]) is None


def test_check_reader_compares_a_reader_with_peoples_ratings(write_files, tmp_path, monkeypatch, capfd):
    def script(*arguments):
        monkeypatch.setattr(sys, "argv", ["check_reader.py", *map(str, arguments)])
        runpy.run_path(str(ROOT / "scripts/check_reader.py"), run_name="__main__")
        return capfd.readouterr().out

    rows = [
        "source,output,target_style,grammar,content,attribute,system,item",
        "bad lid,Good lid,pos,5,4,4,human,0",
        "bad lid,bad lid,pos,5,5,1,machine,0",
        "bad pan,good pan,pos,5,5,5,human|machine,1",
        "bad pan,good pan,pos,3,5,5,human|machine,1",
    ]
    table = write_files("table", {"rated.tsv": [row.replace(",", "\t") for row in rows]}) / "rated.tsv"
    study = tmp_path / "study"
    assert "3 rewrites of 2 sources" in script("write", table, "--out", study)
    assert "of 1 sources" in script("write", table, "--out", tmp_path / "small", "--rewrites", 1)
    answers = answer(study, lambda source, rewrite: "011" if source == rewrite else "111")
    out = script("compare", table, "--key", study, write_files("answers", {"a.txt": answers}) / "a.txt")
    assert "| style | 75.0 | 75.0 | 100.0 | 1.00 |" in out
    assert "| acceptance | 50.0 | 75.0 | 75.0 | 0.50 |" in out
    assert "| human | 75.0 | 100.0 | 2 |\n| machine | 25.0 | 50.0 | 2 |" in out
