"""Tables in each layout, and the mean and range over runs."""

import csv
import shutil
import subprocess

import pytest

from mask_transformer_plugin.evaluation.tables import Figure, Table, format_tables

AWKWARD = r"[a]_b & 5% $x^2$ #1 {~} \ <i> | -- `"


@pytest.fixture
def tables():
    scores = [["=1+1", Figure(80.04, interval=(78, 82.5)), 3], ['a,"b"\nc', None, 0]]
    differences = [[AWKWARD, Figure(-2.5, interval=(-4, -1), p=0.0004)], ["*", Figure(2, range=(1, 3))]]
    return [
        Table("Scores ± 95%", ["system", "acc", "empty"], scores, name="total"),
        Table("Differences", ["system", "acc"], differences),
    ]


@pytest.fixture
def evaluate_runs(command, toy_corpus, flipped, write_files, toy_lines):
    """Three runs with an ACC of 100, 50 and 0, and another system."""
    half = write_files("half", dict.fromkeys(["test.neg.txt", "test.pos.txt"], toy_lines("pos")))
    systems = [f"run-1={flipped}", f"run-2={half}", f"run-3={toy_corpus}", f"other={flipped}"]
    return lambda *options, **status: command("evaluate", "--data", toy_corpus, *options, *systems, **status)


def test_csv_is_one_table_of_plain_numbers_and_inert_text(tables):
    rows = list(csv.reader(format_tables(tables, layout="csv", signature="v:1").splitlines()))
    assert rows == [
        "table system acc acc_low acc_high acc_p acc_min acc_max empty signature".split(),
        ["total", "'=1+1", "80.04", "78", "82.5", "", "", "", "3", "v:1"],
        ["total", 'a,"b" c', "", "", "", "", "", "", "0", "v:1"],
        ["Differences", AWKWARD, "-2.5", "-4", "-1", "0.0004", "", "", "", "v:1"],
        ["Differences", "*", "2", "", "", "", "1", "3", "", "v:1"],
    ]


def test_latex_escapes_text_and_sets_figures(tables):
    lines = format_tables(tables, layout="latex", signature="v:1", notes=["one\ntwo"]).splitlines()
    assert r"\caption{Scores $\pm$ 95\%}" in lines and r"\begin{tabular}{lrr}" in lines
    assert r"=1+1 & 80.0 $\pm$2.2 & 3 \\" in lines and r"{*} & 2.0 (1.0--3.0) \\" in lines
    assert (
        r"{[}a]\_b \& 5\% \$x\textasciicircum{}2\$ \#1 \{\textasciitilde{}\} \textbackslash{} "
        r"\textless{}i\textgreater{} \textbar{} -{}- \textasciigrave{} & $-$2.5 p=0.001 \\"
    ) in lines
    assert lines[-2:] == ["% one two", "% Signature: v:1"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tables, evaluate_runs, tmp_path):
    body = format_tables(tables, layout="latex", signature="v:1") + "\n"
    body += evaluate_runs("--latex", "--group", "my_runs=run-*").out
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout


def test_csv_has_the_figures_of_json(evaluate_runs):
    record = evaluate_runs("--json").records[1]
    rows = [
        row for row in csv.DictReader(evaluate_runs("--csv").out.splitlines()) if row["system"] == "run-2"
    ]
    assert [(row["table"], row["direction"], float(row["acc"])) for row in rows] == [
        ("total", "", 50),
        ("direction", "neg->pos", 100),
        ("direction", "pos->neg", 0),
        ("difference from run-1", "", -50),
    ]
    assert [float(rows[0][end]) for end in ("ppl_low", "ppl_high")] == record["intervals"]["ppl"]
    assert float(rows[3]["acc_p"]) == pytest.approx(record["paired"]["acc"]["p"], rel=1e-3)
    assert rows[0]["signature"] == record["signature"]


def test_a_group_adds_one_json_object_and_changes_no_other(evaluate_runs):
    *systems, group = evaluate_runs("--json", "--group", "mine=run-[12]", "--group", "mine=run-3").records
    assert systems == evaluate_runs("--json").records
    assert (group["group"], group["systems"]) == ("mine", ["run-1", "run-2", "run-3"])
    assert (group["acc"], group["ranges"]["acc"], group["ref_bleu"]) == (50, [0, 100], None)
    assert group["directions"]["neg->pos"]["acc"] == pytest.approx(200 / 3, abs=1e-3)


@pytest.mark.parametrize(
    ("layout", "rows"),
    [
        ([], ["mine 3 50.0 (0.0–100.0)", "other 1 100.0 53.7"]),
        (["--markdown"], ["| mine | 3 | 50.0 (0.0–100.0) |"]),
        (["--latex"], ["mine & 3 & 50.0 (0.0--100.0) &"]),
    ],
)
def test_a_group_has_its_mean_and_range_beside_the_other_systems(evaluate_runs, layout, rows):
    printed = " ".join(evaluate_runs(*layout, "--group", "mine=run-*").out.split())
    assert all(row in printed for row in rows)


def test_a_group_s_range_has_columns_of_its_own_in_csv(evaluate_runs):
    rows = csv.DictReader(evaluate_runs("--csv", "--group", "mine=run-*").out.splitlines())
    row = next(row for row in rows if row["table"] == "runs")
    assert [
        row[key] for key in ("system", "runs", "acc", "acc_min", "acc_max")
    ] == "mine 3 50.0 0.0 100.0".split()


@pytest.mark.parametrize(
    ("group", "message"),
    [("mine=seed*", "matches no system; the systems are run-1, run-2"), ("other=run-*", "has that name")],
)
def test_a_bad_group_is_named(evaluate_runs, group, message):
    assert message in evaluate_runs("--group", group, status=2).err
