"""The downloader, against made-up data on a local server. No test uses the real addresses."""

import hashlib
import http.server
import io
import re
import runpy
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from crashes import room_for

from mask_transformer_plugin.corpus.corpus import read_corpus
from mask_transformer_plugin.corpus.download import PUBLISHED, PublishedCorpus, RemoteFile, download_corpus
from mask_transformer_plugin.errors import InputError

RECIPE = Path(__file__).parents[2] / "preprocess" / "download_corpus.py"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/")
        self.server.requests.append(name)
        fault, data = self.server.faults.get(name), self.server.files.get(name)
        if fault == "hang up":
            return
        if fault == "busy" and self.server.requests.count(name) < 3:
            self.send_error(503)
            return
        if data is None:
            self.send_error(404)
            return
        self.send_response(200)
        if fault != "no length":
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[:5] if fault in ("cut off", "stall") else data)
        if fault == "stall":
            self.server.finished.wait(10)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, {}, []
        server.finished = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def publish(server, name):
    """Serve made-up files in the shape of a corpus, and return its source with their checksums."""
    files = []
    for file in PUBLISHED[name].files:
        lines = [f"line {i} of {file.rewrites or file.local} ." for i in range(file.lines or 30)]
        if file.rewrites:
            lines = [f"{line.upper().replace(' .', '.')}\tRewritten {line}" for line in reversed(lines)]
        data = server.files[file.remote] = "".join(f"{line}\n" for line in lines).encode()
        sha1 = hashlib.sha1(f"blob {len(data)}\0".encode() + data).hexdigest()
        files.append(replace(file, sha1=sha1) if file.sha1 else file)
    return replace(PUBLISHED[name], base_url=server.url, files=files)


@pytest.fixture
def yelp(server):
    return publish(server, "yelp")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def download_references(server, folder, tests, references):
    server.files.update(test=tests, reference=references)
    files = [RemoteFile("test", "test.txt"), RemoteFile("reference", "ref.txt", rewrites="test.txt")]
    download_corpus(PublishedCorpus("tiny", server.url, files, "Made up."), folder)
    return (folder / "ref.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_recipe_writes_the_corpus_layout(server, tmp_path, monkeypatch, name):
    monkeypatch.setitem(PUBLISHED, name, replace(publish(server, name), base_url=f"{server.url}/gone"))
    monkeypatch.setattr(sys, "argv", [str(RECIPE), name, str(tmp_path), "--base-url", f"{server.url}/"])
    runpy.run_path(str(RECIPE), run_name="__main__")

    corpus = read_corpus([str(tmp_path)])
    for split in ("train", "valid", "test"):
        for style in ("neg", "pos"):
            assert corpus.splits[split][style][0] == f"line 0 of {split}.{style}.txt ."
    references = {path.name: path.read_text().splitlines() for path in tmp_path.glob("*.ref0.txt")}
    assert references == {
        f"test.{style}.ref0.txt": [f"Rewritten {line}" for line in lines]
        for style, lines in corpus.splits["test"].items()
        if name != "imdb"
    }
    note = (tmp_path / "README.txt").read_text()
    assert "Credit: " in note and "Licence: " in note


def test_checksums_are_those_of_git(server, tmp_path):
    server.files["hello"] = b"hello\n"
    file = RemoteFile("hello", "hello.txt", "ce013625030ba8dba906f756967f9e9ca394464a")  # git hash-object
    download_corpus(PublishedCorpus("tiny", server.url, [file], "Made up."), tmp_path)
    assert (tmp_path / "hello.txt").read_bytes() == b"hello\n"


def test_references_are_joined_despite_case_spacing_repeats_and_stray_bytes(server, tmp_path):
    tests = "it 's cold ,  sadly .\nbad café .\nno .\nno .\n".encode()
    references = b"No.\tYes.\r\nBad caf\xe9.\tIt\x92s a caf\xc3\xa9.\r\nno .\t\tSure. \r\n"
    references += b"It's cold, sadly.\tIt's hot.\r\n\r\n"
    assert (
        download_references(server, tmp_path, tests, references) == "It's hot.\nIt’s a café.\nYes.\nSure.\n"
    )


@pytest.mark.parametrize(
    ("references", "cause"),
    [(b"one\t1\n", "no rewrite of test line 2"), (b"one\t1\ntwo\t \n", "expected source<TAB>rewrite")],
)
def test_references_that_do_not_fit_are_refused(server, tmp_path, references, cause):
    with pytest.raises(InputError, match=cause):
        download_references(server, tmp_path, b"one\ntwo\n", references)
    assert not (tmp_path / "ref.txt").exists()


@pytest.mark.parametrize(
    ("remote", "data", "cause"),
    [
        ("sentiment.train.0", b"something else\n", "its checksum is"),
        ("sentiment.dev.0", b"<html>\nSign in\n</html>\n", "it has 3 lines, not 2000"),
        ("sentiment.test.1", b"", "it is empty"),
        ("reference.0", None, "404 Client Error"),
    ],
)
def test_a_wrong_file_is_not_kept(server, yelp, tmp_path, remote, data, cause):
    server.files[remote] = data
    with pytest.raises(InputError, match=f"{remote}.*{cause}"):
        download_corpus(yelp, tmp_path)
    fetched = yelp.files[: len(set(server.requests)) - 1]
    assert set(contents(tmp_path)) == {"README.txt", *(file.local for file in fetched)}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut off", "5 bytes read"),
        ("stall", "timed out"),
        ("hang up", "closed connection"),
    ],
)
def test_a_broken_download_resumes(server, yelp, tmp_path, fault, cause):
    server.faults["sentiment.dev.0"] = fault
    with pytest.raises(InputError, match=cause):
        download_corpus(yelp, tmp_path, timeout=0.4 if fault == "stall" else 30)
    assert set(contents(tmp_path)) == {"README.txt", "train.neg.txt", "train.pos.txt"}

    server.faults["sentiment.dev.0"] = "no length"
    server.requests.clear()
    download_corpus(yelp, tmp_path)
    download_corpus(yelp, tmp_path)
    assert server.requests == [file.remote for file in yelp.files[2:]]


def test_a_busy_server_is_asked_again(server, yelp, tmp_path):
    server.faults["sentiment.dev.0"] = "busy"
    download_corpus(yelp, tmp_path)
    assert (tmp_path / "valid.neg.txt").read_bytes() == server.files["sentiment.dev.0"]


def test_a_file_that_is_cut_inside_its_last_line_is_not_kept(server, yelp, tmp_path):
    whole = server.files["sentiment.dev.0"]
    server.files["sentiment.dev.0"], server.faults["sentiment.dev.0"] = whole[:-5], "no length"
    with pytest.raises(InputError, match="cut off inside a line"):
        download_corpus(yelp, tmp_path)
    assert "valid.neg.txt" not in contents(tmp_path)
    (tmp_path / "valid.neg.txt").write_bytes(whole[:-5])
    with pytest.raises(InputError, match="valid.neg.txt is not the published file: it is cut off"):
        download_corpus(yelp, tmp_path)


def test_a_full_disk_is_named(yelp, tmp_path):
    with room_for(10_000), pytest.raises(OSError, match="the disk is full"):
        download_corpus(yelp, tmp_path)


@pytest.mark.parametrize("name", ["notes.txt", "README.txt", "train.neg.txt"])
def test_a_folder_with_something_else_is_refused(server, yelp, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"holds something else .{name}"):
        download_corpus(yelp, tmp_path)
    assert contents(tmp_path) == {name: b"mine"}
    assert server.requests == []


def test_the_folder_of_another_corpus_is_refused(server, yelp, tmp_path):
    download_corpus(yelp, tmp_path)
    with pytest.raises(InputError, match="holds something else"):
        download_corpus(publish(server, "amazon"), tmp_path)


def test_a_changed_file_is_not_overwritten(yelp, tmp_path):
    download_corpus(yelp, tmp_path)
    (tmp_path / "train.pos.txt").write_text("mine")
    with pytest.raises(InputError, match="train.pos.txt is not the published file.*move it away"):
        download_corpus(yelp, tmp_path)
    assert (tmp_path / "train.pos.txt").read_text() == "mine"


def test_a_file_as_the_folder_is_refused(yelp, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="cannot write to"):
        download_corpus(yelp, tmp_path / "file")


def test_a_base_url_needs_its_scheme(server, yelp, tmp_path):
    with pytest.raises(InputError, match="must begin with http"):
        download_corpus(yelp, tmp_path, base_url=server.url.removeprefix("http://"))


def test_a_terminal_shows_the_bytes_received(yelp, tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    download_corpus(yelp, tmp_path)
    assert re.search(r"100%.*kB?/.*B/s", terminal.getvalue())


def test_the_recipe_exits_2_and_names_the_cause(server, yelp, tmp_path):
    command = [sys.executable, RECIPE, "yelp", tmp_path, "--base-url", server.url]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "train.neg.txt: fetching" in result.stderr
    assert "its checksum is" in result.stderr and "Traceback" not in result.stderr
