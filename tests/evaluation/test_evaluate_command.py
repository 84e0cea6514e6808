import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu

ONE_WORD_CHANGED = 100 * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25  # the fifth of six


@pytest.fixture
def evaluate(command, toy_corpus):
    return lambda *arguments, **options: command("evaluate", "--data", toy_corpus, *arguments, **options)


def test_scores_match_worked_values_by_direction_and_in_total(evaluate, write_files, toy_lines):
    neg, pos = toy_lines("neg"), toy_lines("pos")
    write_files("corpus", {"test.neg.ref0.txt": pos, "test.pos.ref0.txt": neg})
    half = write_files("half", {"test.neg.txt": [line.upper() for line in pos], "test.pos.txt": pos})
    (record,) = evaluate("--json", half).records
    assert (record["system"], record["acc"], record["copied"], record["top10"]) == ("half", 50, 50, 100)
    assert record["self_bleu"] == record["ref_bleu"] == pytest.approx((ONE_WORD_CHANGED + 100) / 2, abs=1e-3)
    assert [scores["acc"] for scores in record["directions"].values()] == [100, 0]
    assert record["directions"]["neg->pos"]["ref_bleu"] == 100
    assert record["judges"]["acc"] == {"accuracy": 100, "by_style": {"neg": 100, "pos": 100}, "trusted": True}


def test_corpus_scores_equal_sacrebleus_over_all_references(evaluate, flipped, write_files, toy_lines):
    first = [line.replace("very", "Rather") for line in toy_lines("pos") + toy_lines("neg")]
    second = [line.replace("the", "my old") for line in toy_lines("pos") + toy_lines("neg")]
    for number, lines in enumerate([first, second]):
        write_files(
            "corpus", {f"test.neg.ref{number}.txt": lines[:4], f"test.pos.ref{number}.txt": lines[4:]}
        )
    (record,) = evaluate("--json", flipped).records
    outputs = toy_lines("pos") + toy_lines("neg")
    for metric, judge in (("corpus_bleu", sacrebleu.BLEU), ("chrf", sacrebleu.CHRF)):
        expected = judge(lowercase=True).corpus_score(outputs, [first, second]).score
        assert record[metric] == pytest.approx(expected, abs=1e-3)
    assert record["ref_bleu"] == 0  # ref0 shares no 4-gram
    assert "|refs:2|" in record["signature"]


@pytest.mark.parametrize("tokenizer", ["nltk", "words"])
def test_both_spellings_of_an_accent_are_the_same_word(evaluate, write_files, tokenizer):
    write_files("corpus", dict.fromkeys(["test.neg.txt", "test.neg.ref0.txt"], ["the caf\u00e9 is dismal"]))
    outputs = write_files("out", {"test.neg.txt": ["the cafe\u0301 is dismal"]})
    (record,) = evaluate("--json", "--to", "pos", "--tokenizer", tokenizer, outputs).records
    assert [record[metric] for metric in ("copied", "ref_bleu", "corpus_bleu", "chrf")] == [100] * 4


def test_a_style_word_that_ends_an_inner_sentence_is_seen(evaluate, write_files):
    files = {"test.neg.txt": ["It is sturdy. Yes."] * 4, "test.pos.txt": ["It is flimsy. Yes."] * 4}
    assert evaluate("--json", write_files("out", files)).records[0]["acc"] == 100


def test_the_judges_marks_in_an_output_are_unknown_words(evaluate, write_files):
    def scores(word):
        files = {"test.neg.txt": [f"the {word} is sturdy"] * 4, "test.pos.txt": [f"the {word} is flimsy"] * 4}
        (record,) = evaluate("--json", "--tokenizer", "words", write_files("out", files)).records
        return record["acc"], record["ppl"]

    assert scores("</s>") == scores("<s>") == scores("<unk>") == scores("zebra")
    assert scores("</s>")[0] == 100


def test_references_for_one_direction_give_no_total(evaluate, flipped, write_files, toy_lines):
    write_files("corpus", {"test.neg.ref0.txt": toy_lines("pos")})
    result = evaluate("--json", flipped)
    assert result.records[0]["ref_bleu"] is None
    assert result.records[0]["directions"]["neg->pos"]["ref_bleu"] == 100
    assert "pos->neg has no references" in result.err


def test_three_styles_with_one_source(command, make_toy_corpus, write_files, toy_lines):
    corpus = make_toy_corpus(["neg", "odd", "pos"])
    (corpus / "test.neg.txt").unlink()
    (corpus / "test.pos.txt").rename(corpus / "valid.pos.txt")
    write_files("corpus", {"test.odd.ref0.to-pos.txt": toy_lines("pos")})
    outputs = write_files(
        "out", dict.fromkeys(["test.odd.to-neg.txt", "test.odd.to-pos.txt"], toy_lines("pos"))
    )
    (record,) = command("evaluate", "--data", corpus, "--json", outputs).records
    found = {name: (scores["acc"], scores["ref_bleu"]) for name, scores in record["directions"].items()}
    assert found == {"odd->neg": (0, None), "odd->pos": (100, 100)}
    assert record["judges"]["acc"]["by_style"] == {"odd": 100, "pos": 100}


def test_a_script_without_spaces_is_scored_by_character(command, write_files):
    good, bad = ([f"这个{thing}真的很{word}。" for thing in ("水壶", "梯子")] for word in "好差")
    files = {
        "train.褒.txt": 50 * good,
        "train.贬.txt": 50 * bad,
        "test.贬.txt": bad,
        "test.贬.ref0.txt": good,
    }
    corpus, outputs = write_files("corpus", files), write_files("out", {"test.贬.txt": good})
    (record,) = command("evaluate", "--data", corpus, "--json", outputs).records
    assert (record["acc"], record["corpus_bleu"]) == (100, 100)
    assert record["self_bleu"] == pytest.approx(100 * (8 / 9 * 6 / 8 * 5 / 7 * 4 / 6) ** 0.25, abs=1e-3)
    assert "|tok:words|" in record["signature"]


def test_a_judge_that_cannot_tell_the_styles_apart_is_flagged(evaluate, flipped, write_files, toy_lines):
    write_files("corpus", {"test.neg.txt": toy_lines("pos")})
    result = evaluate(flipped)
    warning = "50.0% of 8 real held-out sentences right (neg 0.0%, pos 100.0%): too low to trust"
    assert warning in result.err and warning in result.out


def test_the_paired_test_tells_a_twin_from_a_worse_system(evaluate, toy_corpus, write_files, toy_lines):
    mixed = {"test.neg.txt": toy_lines("pos")[:2] + toy_lines("neg")[2:], "test.pos.txt": toy_lines("neg")}
    folder = write_files("mixed", mixed)
    copy, base, twin = evaluate("--json", "--against", "mixed", toy_corpus, folder, f"twin={folder}").records
    assert base["paired"] is None
    assert base["intervals"]["acc"] == [50, 100]
    assert twin["paired"]["acc"] == {"difference": 0, "interval": [0, 0], "p": 1}
    assert (copy["paired"]["acc"]["difference"], copy["paired"]["acc"]["p"]) == (-75, 1 / 1001)


def test_text_and_markdown_carry_the_figures_and_the_signature(evaluate, flipped):
    signature = evaluate("--json", flipped).records[0]["signature"]
    text, markdown = evaluate(flipped).out, evaluate("--markdown", f"a|b={flipped}").out
    assert text.splitlines()[2].split()[:5] == ["flipped", "100.0", "±0.0", f"{ONE_WORD_CHANGED:.1f}", "±0.0"]
    assert "| a\\|b | 100.0 ±0.0 | 53.7 ±0.0 |" in markdown
    assert signature in text and f"`{signature}`" in markdown


def test_the_plot_names_every_system(evaluate, toy_corpus, flipped, tmp_path):
    evaluate("--plot", tmp_path / "plot.svg", f"$x^$={toy_corpus}", flipped)
    drawing = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert all(text in drawing for text in ("$x^$", "flipped", "self-BLEU", "tok:nltk"))


def test_the_plot_joins_a_curve_s_systems(evaluate, toy_corpus, flipped, tmp_path):
    line = ["--plot", tmp_path / "plot.svg", f"dial-0={toy_corpus}", f"dial-1={flipped}", "--plot-curve"]
    evaluate(*line, "dial")
    drawing = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert "dial…" in drawing and "best trade-offs" not in drawing  # there is no other system
    assert "no system's name begins so" in evaluate(*line, "knob", status=2).err


@pytest.mark.parametrize(
    ("module", "option"), [("matplotlib", ["--plot", "plot.png"]), ("transformers", ["--classifier", "any"])]
)
def test_a_missing_extra_says_what_to_install(evaluate, flipped, monkeypatch, module, option):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {module}" in evaluate(*option, flipped, status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--split", "valid"], "has no valid split"),
        (["--to", "rude"], "unknown style 'rude'"),
        (["--to", "pos", "--from", "pos"], "leave no direction"),
        (["--against", "other"], "no such system; the systems are flipped"),
        (["--plot", "plot.txt"], "must end in .png"),
        (["--label", "A=pos"], "--label has no effect without --classifier"),
        (["nowhere"], "the outputs nowhere do not exist"),
    ],
)
def test_a_bad_option_is_named(evaluate, flipped, options, message):
    assert message in evaluate(*options, flipped, status=2).err


def test_scoring_imports_neither_torch_nor_fairseq(toy_corpus, tmp_path):
    program = """
import sys
from mask_transformer_plugin.cli.main import main
data = ["--data", sys.argv[1]]
assert main(["baseline", "template", *data, "--out", "out"]) == 0
assert main(["evaluate", *data, "--no-joint", "out"]) == 0
assert main(["ratings", "write", *data, "--out", "study", "out"]) == 0
print(sorted({"torch", "fairseq"} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", program, toy_corpus], cwd=tmp_path, text=True)
    assert output.splitlines()[-1] == "[]"


def test_the_script_keeps_standard_input_and_output_from_the_set_up(tmp_path):
    root = tmp_path / "a checkout"
    stand_ins = {"scripts/setup.sh": "cat; echo ready", ".venv/bin/mask-transformer": 'echo "$PWD" "$@"; cat'}
    for name, body in stand_ins.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(f"#!/bin/sh\n{body}\n")
        os.chmod(root / name, 0o755)
    script = shutil.copy(Path(__file__).parents[2] / "scripts" / "evaluate.sh", root / "scripts")
    result = subprocess.run([script, "-"], cwd=tmp_path, input="log", capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"{tmp_path} evaluate -\nlog", "ready\n")


def test_a_gzipped_corpus_is_scored_and_never_written_to(toy_corpus, flipped, command):
    for path in list(toy_corpus.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert command("evaluate", "--data", toy_corpus, "--json", flipped).records[0]["acc"] == 100
    assert (
        "holds a corpus"
        in command("baseline", "copy", "--data", toy_corpus, "--out", toy_corpus, status=2).err
    )
