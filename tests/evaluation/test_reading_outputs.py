import io
import random
import sys

import pytest

from mask_transformer_plugin import InputError
from mask_transformer_plugin.evaluation.benchmark import Benchmark
from mask_transformer_plugin.evaluation.outputs import read_systems


@pytest.fixture
def read(toy_corpus):
    def read(path, **options):
        (system,) = read_systems([str(path)], Benchmark.load(toy_corpus, "test", **options))
        return {direction.target: lines for direction, lines in system.outputs.items()}

    return read


@pytest.fixture
def log_lines(toy_lines):
    """What fairseq-generate --nbest 2 prints for these ids."""
    sources = toy_lines("neg") + toy_lines("pos")

    def lines(ids):
        result = ["2024-01-01 10:00:00 | INFO | fairseq_cli.generate | loading model(s)"]
        for index in ids:
            result += [f"S-{index}\t<style> the <mask>", f"T-{index}\t{sources[index]}"]
            for text in (f"best {index}", "second"):
                result += [f"H-{index}\t-0.1\t▁pieces", f"D-{index}\t-0.1\t{text}", f"P-{index}\t-0.1 -0.1"]
        return result

    return lines


@pytest.fixture
def write_log(write_files):
    return lambda lines: write_files("logs", {"generate.log": lines}) / "generate.log"


@pytest.mark.parametrize("count", [0, 3, 5])
def test_a_wrong_line_count_is_named(read, flipped, write_files, count):
    write_files("flipped", {"test.pos.txt": ["x"] * count})
    with pytest.raises(InputError, match=f"test.pos.txt has {count} lines, but .* has 4 sentences"):
        read(flipped)


def test_a_missing_direction_is_named_unless_it_is_left_out_on_purpose(read, flipped, toy_lines):
    (flipped / "test.pos.txt").unlink()
    with pytest.raises(InputError, match="lacks the direction pos->neg: it has no test.pos.txt"):
        read(flipped)
    assert read(flipped, targets=["pos"]) == {"pos": toy_lines("pos")}


def test_an_empty_output_is_named_and_is_never_in_the_target_style(
    command, toy_corpus, write_files, toy_lines
):
    files = {"test.neg.txt": [" ", *toy_lines("pos")[1:]], "test.pos.txt": [*toy_lines("neg")[:3], ""]}
    result = command("evaluate", "--data", toy_corpus, "--json", write_files("out", files))
    assert "test.neg.txt, line 1: empty output" in result.err
    assert "test.pos.txt, line 4: empty output" in result.err
    assert (result.records[0]["empty"], result.records[0]["acc"]) == (2, 75)


def test_a_file_of_empty_outputs_is_refused(read, flipped, write_files):
    write_files("flipped", {"test.pos.txt": [""] * 4})
    with pytest.raises(InputError, match="every output is empty"):
        read(flipped)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("1,2,3", "1,2,3"), ("1,2,3,", "1,2,3"), ("1,,2,3", "1,2,3"), ("1,x,2,3", "1,2,3"), ("1,,2,", "1,2,")],
)
def test_outputs_may_keep_or_drop_the_places_of_blank_source_lines(read, write_files, lines, expected):
    write_files("corpus", {"test.neg.txt": ["a", "", "b", "c"]})
    outputs = write_files("out", {"test.neg.txt": lines.split(",")})
    assert read(outputs, targets=["pos"]) == {"pos": expected.split(",")}


@pytest.mark.parametrize(
    ("lines", "message"),
    [("a,b,c", "ref0.txt has 3 lines"), ("a,,c,d", "ref0.txt, line 2: the reference is empty")],
)
def test_a_faulty_reference_file_is_named(command, toy_corpus, flipped, write_files, lines, message):
    write_files("corpus", {"test.neg.ref0.txt": lines.split(",")})
    assert message in command("evaluate", "--data", toy_corpus, flipped, status=2).err


def test_systems_get_the_shortest_names_that_differ(toy_corpus, flipped, write_files):
    files = dict.fromkeys(["test.neg.txt", "test.pos.txt"], "abcd")
    paths = [write_files("a/outputs", files), write_files("lr=1/outputs", files), flipped]
    systems = read_systems([*map(str, paths), f"mine={flipped}"], Benchmark.load(toy_corpus, "test"))
    assert [system.name for system in systems] == ["a/outputs", "lr=1/outputs", "flipped", "mine"]


def test_shuffled_shards_with_progress_bars_give_the_best_outputs_in_order(read, log_lines, write_log):
    ids = random.Random(0).sample(range(8), 8)
    lines = log_lines(ids[:3]) + [f"\r 50%|█| 1/2 [00:01<00:01]{line}" for line in log_lines(ids[3:])]
    best = [f"best {index}" for index in range(8)]
    assert read(write_log(lines)) == {"pos": best[:4], "neg": best[4:]}


def test_a_piped_log_for_one_target_style_is_scored_with_a_warning(read, log_lines, monkeypatch, caplog):
    piped = io.BufferedReader(io.BytesIO("\n".join(log_lines(range(4, 8))).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert read("-") == {"neg": ["best 4", "best 5", "best 6", "best 7"]}
    assert "standard input lacks the direction neg->pos" in caplog.text


@pytest.mark.parametrize(
    ("source", "printed"),
    [("it was *so* bad .", "it was so bad ."), ("<b>cold</b> tea .", "cold tea .")],
)
def test_a_log_may_show_a_source_without_its_markup(
    read, toy_corpus, toy_lines, log_lines, write_log, source, printed
):
    (toy_corpus / "test.neg.txt").write_text("\n".join([source, *toy_lines("neg")[1:]]) + "\n")
    lines = [f"T-0\t{printed}" if line.startswith("T-0") else line for line in log_lines(range(8))]
    assert read(write_log(lines))["pos"][0] == "best 0"


def test_systems_that_cover_different_directions_are_not_compared(toy_corpus, flipped, log_lines, write_log):
    with pytest.raises(
        InputError, match="flipped covers neg->pos, pos->neg, but generate.log covers neg->pos;"
    ):
        read_systems([str(flipped), str(write_log(log_lines(range(4))))], Benchmark.load(toy_corpus, "test"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: lines[:-8], r"lacks 1 of the 4 outputs for pos->neg \(id 7\)"),
        (lambda lines: lines[:-4], "cut off: id 7"),
        (lambda lines: lines + lines, "line 68: id 0 was already on line 3"),
        (
            lambda lines: ["T-0\tanother sentence", *lines],
            "line 1: the source is 'another sentence'.*--split",
        ),
        (lambda lines: ["D-8\t-1\tx", *lines], "line 1: id 8, but the ids end at 7"),
        (lambda lines: ["plain text"], "has no D- lines"),
    ],
)
def test_a_faulty_log_is_named(read, log_lines, write_log, spoil, message):
    with pytest.raises(InputError, match=message):
        read(write_log(spoil(log_lines(range(8)))))
