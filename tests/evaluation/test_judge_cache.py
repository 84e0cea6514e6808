import pytest


@pytest.fixture
def evaluate(command, toy_corpus, flipped, tmp_path, monkeypatch):
    monkeypatch.setenv("MASK_TRANSFORMER_CACHE", str(tmp_path / "cache"))
    return lambda *options: command("evaluate", "--data", toy_corpus, "--json", *options, flipped)


def test_judges_are_trained_again_only_when_train_or_settings_change(evaluate, write_files, toy_lines):
    first = evaluate()
    second = evaluate()
    assert "fastText judge" in first.err and "5-gram judge" in first.err
    assert (second.err, second.out) == ("", first.out)

    write_files("corpus", {"test.neg.txt": toy_lines("neg")[::-1]})
    assert evaluate().err == ""
    reseeded = evaluate("--seed", 2).err
    assert "fastText judge" in reseeded and "5-gram judge" not in reseeded
    write_files("corpus", {"train.neg.txt": 60 * toy_lines("neg")})
    changed = evaluate()
    assert "fastText judge" in changed.err and "5-gram judge" in changed.err
    assert changed.records[0]["signature"].split("|")[0] != first.records[0]["signature"].split("|")[0]


@pytest.mark.parametrize("name", ["model.bin", "model.npz", "judge.json"])
def test_a_damaged_entry_is_replaced_by_the_very_same_judge(evaluate, tmp_path, name):
    first = evaluate()
    path = next((tmp_path / "cache").rglob(name))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    second = evaluate()
    assert "damaged" in second.err
    assert (second.out, path.read_bytes()) == (first.out, whole)
    assert evaluate().err == ""


def test_an_unusable_cache_costs_only_time(evaluate, tmp_path):
    (tmp_path / "cache").write_text("a file")
    result = evaluate()
    assert "set MASK_TRANSFORMER_CACHE to a writable folder" in result.err
    assert result.records[0]["acc"] == 100
