"""Models from the Hugging Face hub, against a stand-in for it on this machine."""

import hashlib
import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from huggingface_hub import constants
from support import STORED

from mask_transformer_plugin import InputError, StyleTransfer
from mask_transformer_plugin.files.storage import json_digest

OLD, NEW = "a" * 40, "b" * 40
TEXTS = ["The soup was awful."]


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repository, _, rest = self.path.partition("/resolve/")
        revision, _, name = map(unquote, rest.partition("/"))
        commit = {"main": NEW, "v1": OLD, "refs/pr/1": OLD}.get(revision, revision)
        self.server.asked.append(name)
        path = self.server.root / commit / name
        fault = (
            "RepoNotFound" * (repository != "/owner/model")
            or "RevisionNotFound" * (commit not in (OLD, NEW))
            or "EntryNotFound" * (not path.is_file())
        )
        content = b"" if fault else path.read_bytes()
        self.send_response(404 if fault else 200)
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
        for header, value in ({"X-Error-Code": fault} if fault else headers).items():
            self.send_header(header, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It has two commits of owner/model. The newer has another dictionary, and a file of no use."""
    for commit in (OLD, NEW):
        shutil.copytree(STORED / "v1" / "model", tmp_path / "hub" / commit)
    (tmp_path / "hub" / NEW / "dictionary.tsv").write_text("negative\tsoup\t9\n")
    (tmp_path / "hub" / NEW / "large.bin").write_text("not the model's")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.root, server.asked = tmp_path / "hub", []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.chdir(tmp_path)

    def stop():
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(root=server.root, asked=server.asked, stop=stop)
    stop()


def masked(model):
    return StyleTransfer.load(model, device="cpu").mask(TEXTS, source_style="negative")[0].text


@pytest.mark.parametrize(
    ("revision", "commit"), [("", NEW), ("@v1", OLD), ("@refs/pr/1", OLD), (f"@{OLD}", OLD)]
)
def test_a_revision_is_loaded_and_then_needs_no_network(hub, revision, commit):
    wanted = masked(hub.root / commit)
    assert masked(hub.root / OLD) != masked(hub.root / NEW)
    assert masked(f"owner/model{revision}") == wanted and "large.bin" not in hub.asked
    hub.stop()
    assert masked(f"owner/model{revision}") == wanted


def test_the_command_takes_a_repository(hub, command):
    Path("in.txt").write_text(f"{TEXTS[0]}\n")
    printed = command("mask", "--model", "owner/model@v1", "--from", "negative", "in.txt")
    assert printed.out == f"{masked(hub.root / OLD)}\n"


@pytest.mark.parametrize(
    ("name", "removed", "message"),
    [
        ("owner/other", None, "no model folder owner/other, .* the repository does not exist"),
        ("owner/model@v9", None, "owner/model@v9, .* no such branch, tag or commit"),
        ("owner/model", "model.json", "its model.json: the repository has no such file"),
        ("owner/model", "ranker.pt", "its ranker.pt: the repository has no such file"),
    ],
)
def test_what_the_hub_lacks_is_named(hub, name, removed, message):
    if removed:
        (hub.root / NEW / removed).unlink()
    with pytest.raises(InputError, match=message):
        masked(name)


def test_an_unreachable_hub_is_named(hub):
    hub.stop()
    with pytest.raises(InputError, match="hub did not give its model.json: .*refused"):
        masked("owner/model")


def test_a_changed_file_is_refused(hub):
    (hub.root / NEW / "generator.pt").write_bytes(b"other")
    with pytest.raises(InputError, match="generator.pt was changed"):
        masked("owner/model")


def test_a_manifest_cannot_name_a_file_outside_its_folder(hub):
    manifest = json.loads((path := hub.root / NEW / "model.json").read_text())
    del manifest["checksum"]
    manifest["files"]["../outside"] = None
    path.write_text(json.dumps(manifest | {"checksum": json_digest(manifest)}))
    with pytest.raises(InputError, match="lies outside the folder"):
        masked("owner/model")
    assert not any("outside" in name for name in hub.asked)


def test_a_local_path_never_goes_to_the_hub(hub):
    with pytest.raises(InputError, match="does not exist"):
        masked(Path("owner/model"))
    Path("owner").mkdir()
    with pytest.raises(InputError, match="does not exist"):
        masked("owner/model")
    shutil.copytree(hub.root / OLD, "owner/model")
    assert masked("owner/model") == masked(hub.root / OLD) and hub.asked == []
    assert masked("owner/model@main") == masked(hub.root / NEW)


def test_the_missing_library_is_named(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="pip install huggingface_hub"):
        masked("owner/model")
