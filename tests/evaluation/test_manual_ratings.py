"""Every rating here is synthetic: made up to test the arithmetic, and no judgement of any system."""

import csv
import json

import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.evaluation.ratings.agreement import exact_agreement, ordinal_alpha
from mask_transformer_plugin.evaluation.ratings.scales_study import Item, ScalesStudy, read_sheet
from mask_transformer_plugin.evaluation.tables import inert_cell
from mask_transformer_plugin.files.input_file import read_lines

STUDY = ScalesStudy(["s"], {name: Item("pos", "a", "b", ["s"]) for name in ("r-1", "r-2")}, "")
HEADER = "item,output,style,content,fluency"


@pytest.fixture
def write_study(command, toy_corpus, flipped, tmp_path):
    def write(name, *options, status=0):
        systems = [f"copier={toy_corpus}", flipped, f"twin={flipped}"]
        arguments = ["--data", toy_corpus, "--out", tmp_path / name, "--sentences", 3, *options, *systems]
        command("ratings", "write", *arguments, status=status)
        return tmp_path / name

    return write


def rows_of(path):
    return list(csv.DictReader(read_lines(path)))


def fill_synthetically(path, copied, changed):
    rows = rows_of(path)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(
                [*list(row.values())[:4], *(copied if row["source"] == row["output"] else changed)]
            )
    return path


def test_sheets_are_blind_blank_and_shuffled_for_each_rater(write_study):
    study = write_study("study")
    first, second = rows_of(study / "sheet-1.csv"), rows_of(study / "sheet-2.csv")
    assert sorted(row["target"] for row in first) == ["neg"] * 6 + ["pos"] * 6  # twins share their rows
    assert first != second and sorted(first, key=str) == sorted(second, key=str)
    assert {row[aspect] for row in first for aspect in ("style", "content", "fluency")} == {""}
    assert not any(name in str(first) for name in ("copier", "flipped", "twin"))
    items = json.loads((study / "key.json").read_text(encoding="utf-8"))["items"]
    for row in first:
        writers = ["copier"] if row["source"] == row["output"] else ["flipped", "twin"]
        assert items[row["item"]]["systems"] == writers
    assert rows_of(write_study("again") / "sheet-1.csv") == first


def test_filled_sheets_give_means_and_agreement(command, write_study):
    study = write_study("study")
    sheets = [
        fill_synthetically(study / "sheet-1.csv", copied=[1, 5, 5], changed=[5, 4, 5]),
        fill_synthetically(study / "sheet-2.csv", copied=[1, 5, 5], changed=[5, 3, 5]),
    ]
    write_study("study", status=2)  # and the ratings are still there
    copier, flipped, twin = command("ratings", "read", "--key", study, "--json", *sheets).records
    assert [copier[name] for name in ("style", "content", "fluency", "ratings")] == [1, 5, 5, 36]
    assert (flipped["content"], twin["content"]) == (3.5, 3.5)
    assert copier["agreement"]["style"] == {"alpha": 1, "exact": 100}
    assert copier["agreement"]["content"]["exact"] == 50
    assert copier["agreement"]["fluency"]["alpha"] is None
    markdown = command("ratings", "read", "--key", study / "key.json", "--markdown", *sheets).out
    assert "| flipped | 5.00 ±0.00 | 3.50 ±0.00 | 5.00 ±0.00 | 36 |" in markdown


def test_blank_repeated_and_foreign_sheets_are_refused(command, write_study):
    study, other = write_study("study"), write_study("other", "--seed", 2)
    sheet = fill_synthetically(study / "sheet-1.csv", [1, 1, 1], [2, 2, 2])
    read = ["ratings", "read", "--key"]
    assert "it is not filled in" in command(*read, study, study / "sheet-2.csv", status=2).err
    assert "given twice" in command(*read, study, sheet, sheet, status=2).err
    assert "from another study" in command(*read, other, sheet, status=2).err
    assert "is not the key" in command(*read, sheet, sheet, status=2).err


def test_no_cell_becomes_a_formula(write_study, write_files):
    write_files("flipped", {"test.neg.txt": ["=1+1", "@x", "\t-2", "+3"]})
    rows = rows_of(write_study("study", "--sentences", 4) / "sheet-1.csv")
    assert {"'=1+1", "'@x", "'-2", "'+3"} < {row["output"] for row in rows}
    assert inert_cell("fine;=1+1") == "fine; =1+1"


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, 'r-1,"a,', 'b",1,2,3', "r-2,c,4,5,"],
        ["Synthetic ratings", "", "Fluency ; ITEM;Style;Content;notes", "3,0;R-1;1; 2;x", ";;;;", ";r-2;4;5"],
        ["item\tstyle\tcontent\tfluency", "r-1\t1.0\t２\t3", "r-2\t4\t5\t"],
    ],
)
def test_sheets_are_read_as_spreadsheets_save_them(write_files, caplog, lines):
    ratings = read_sheet(write_files("sheets", {"synthetic.csv": lines}) / "synthetic.csv", STUDY)
    assert list(ratings.values()) == [1, 2, 3, 4, 5]
    assert list(ratings)[2:4] == [("r-1", "fluency"), ("r-2", "style")]
    assert f"line {len(lines)}: ratings are missing" in caplog.text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, "r-1,a,6,1,1"], "line 2: style must be a whole number from 1 to 5, or blank; got '6'"),
        ([HEADER, "r-1,a,1,3.5,1"], "line 2: content must be"),
        ([HEADER, "r-1,a,1,1,1", "r-1,a,2,2,2"], "line 3: the item r-1 is also on line 2"),
        ([HEADER, "r-1,a,2,1,1,1"], "line 2: more cells than the header"),
        ([HEADER + ",style"], "exactly one column style"),
        (["item,style"], "not a rating sheet"),
    ],
)
def test_a_faulty_sheet_is_named(write_files, lines, message):
    with pytest.raises(InputError, match=message):
        read_sheet(write_files("sheets", {"synthetic.csv": lines}) / "synthetic.csv", STUDY)


def test_alpha_matches_krippendorffs_example_with_missing_ratings():
    raters = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[int(value) for value in unit if value != "."] for unit in zip(*raters, strict=True)]
    assert ordinal_alpha(units) == pytest.approx(0.815, abs=5e-4)


def test_agreement_needs_two_ratings_of_an_item():
    assert exact_agreement([[1, 1, 2], [3, 3], [4]]) == 50
    assert ordinal_alpha([[1], [2]]) is exact_agreement([[1], [2]]) is None
