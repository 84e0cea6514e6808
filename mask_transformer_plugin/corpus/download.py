"""Downloading the published corpora into the corpus layout."""

import hashlib
import logging
import re
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from ..errors import InputError
from ..files.disk import naming_full_disk
from ..files.input_file import UNDECODED
from ..files.storage import atomic_path, refuse_other_files, write_text

logger = logging.getLogger(__name__)

_NOTE_NAME = "README.txt"
_BLOCK = 1 << 18
_RETRIES = 2


@dataclass(frozen=True)
class RemoteFile:
    remote: str
    local: str
    sha1: str | None = None  # git's blob checksum; a file without one is checked by its line count
    lines: int | None = None
    rewrites: str | None = None  # for references: the local file whose lines they rewrite


@dataclass(frozen=True)
class PublishedCorpus:
    name: str
    base_url: str
    files: Sequence[RemoteFile]  # references come after the files that they rewrite
    credit: str


_GITHUB = "https://raw.githubusercontent.com"
_LI = f"{_GITHUB}/lijuncen/Sentiment-and-Style-Transfer/14a48fa3f49a5d0020083830901037a4640deab4/data"
_DAI = f"{_GITHUB}/fastnlp/style-transformer/5105cb58da8d121d1177d5a5ea38f7402df2b02b/data"
_LI_CREDIT = "Li, Jia, He and Liang 2018 (github.com/lijuncen/Sentiment-and-Style-Transfer)"

PUBLISHED = {
    corpus.name: corpus
    for corpus in (
        PublishedCorpus(
            "yelp",
            f"{_LI}/yelp",
            [
                RemoteFile("sentiment.train.0", "train.neg.txt", "e99b47df0b0ff84de07ea931769a2b5bb3325ac1"),
                RemoteFile("sentiment.train.1", "train.pos.txt", "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8"),
                RemoteFile("sentiment.dev.0", "valid.neg.txt", lines=2000),
                RemoteFile("sentiment.dev.1", "valid.pos.txt", lines=2000),
                RemoteFile("sentiment.test.0", "test.neg.txt", lines=500),
                RemoteFile("sentiment.test.1", "test.pos.txt", lines=500),
                RemoteFile("reference.0", "test.neg.ref0.txt", lines=500, rewrites="test.neg.txt"),
                RemoteFile("reference.1", "test.pos.ref0.txt", lines=500, rewrites="test.pos.txt"),
            ],
            f"Credit: {_LI_CREDIT}; Shen et al. 2017.\nLicence: CC BY-SA 4.0.",
        ),
        PublishedCorpus(
            "amazon",
            f"{_LI}/amazon",
            [
                RemoteFile("sentiment.train.0", "train.neg.txt", "fb85465678d4d1a9c02ec2107813c77bf290ffc9"),
                RemoteFile("sentiment.train.1", "train.pos.txt", "716a1737620c68250f19c31ae80195561c55a24f"),
                RemoteFile("sentiment.dev.0", "valid.neg.txt", lines=1015),
                RemoteFile("sentiment.dev.1", "valid.pos.txt", lines=985),
                RemoteFile("sentiment.test.0", "test.neg.txt", lines=500),
                RemoteFile("sentiment.test.1", "test.pos.txt", lines=500),
                RemoteFile("reference.0", "test.neg.ref0.txt", lines=500, rewrites="test.neg.txt"),
                RemoteFile("reference.1", "test.pos.ref0.txt", lines=500, rewrites="test.pos.txt"),
            ],
            f"Credit: {_LI_CREDIT}.\nLicence: CC BY-SA 4.0.",
        ),
        PublishedCorpus(
            "imdb",
            f"{_DAI}/imdb",
            [
                RemoteFile("train.neg", "train.neg.txt", "08fd92ff5ee8c0d6d9ce8d65939ffd7044aa1889"),
                RemoteFile("train.pos", "train.pos.txt", "6e4d13721a8f531d8c08dac31d60b25d5d2ade34"),
                RemoteFile("dev.neg", "valid.neg.txt", lines=2000),
                RemoteFile("dev.pos", "valid.pos.txt", lines=2000),
                RemoteFile("test.neg", "test.neg.txt", lines=1000),
                RemoteFile("test.pos", "test.pos.txt", lines=1000),
            ],
            "Credit: Dai et al. 2019 (github.com/fastnlp/style-transformer).\nLicence: none is stated.",
        ),
    )
}


def download_corpus(
    corpus: PublishedCorpus, folder: Path, *, base_url: str | None = None, timeout: float = 30
) -> None:
    """Fetch the files of `corpus` that `folder` lacks. `timeout` is the longest silence, in seconds."""
    base_url = (corpus.base_url if base_url is None else base_url).rstrip("/")
    if not base_url.lower().startswith(("http://", "https://")):
        raise InputError(f"the base URL must begin with http:// or https://; got {base_url!r}")
    try:
        _claim_folder(corpus, folder)
        missing = [file for file in corpus.files if not _is_whole(file, folder)]
        for file in missing:
            url = f"{base_url}/{file.remote}"
            data = _convert(file, _fetch(file, url, timeout), url, folder)
            if fault := _fault(file, data):
                raise InputError(f"{url} is not the published file: {fault}")
            with atomic_path(folder / file.local) as partial:
                partial.write_bytes(data)
    except OSError as error:
        if error.strerror is None:  # a full disk, which is named already
            raise
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    logger.info("%s is complete: fetched %d of its %d files", folder, len(missing), len(corpus.files))


def _claim_folder(corpus: PublishedCorpus, folder: Path) -> None:
    """Write the credit note first: its title is how a later run knows the folder as its own."""
    title, note = f"The {corpus.name} corpus, downloaded by Mask Transformer.", folder / _NOTE_NAME
    if note.is_file() and note.read_bytes().startswith(title.encode()):
        return
    if folder.exists():
        refuse_other_files(folder, (path.name for path in folder.iterdir()))
    changes = "the files are renamed"
    if any(file.rewrites for file in corpus.files):
        changes += "; the references lack their source column and follow the order of the test lines"
    write_text(note, f"{title}\n\n{corpus.credit}\nPublished at: {corpus.base_url}\nChanges: {changes}.\n")


def _is_whole(file: RemoteFile, folder: Path) -> bool:
    path = folder / file.local
    if not path.exists():
        return False
    # Writes are atomic, so a file that fails its check was changed by someone and is theirs to remove.
    if fault := _fault(file, path.read_bytes()):
        raise InputError(f"{path} is not the published file: {fault}; move it away to download it again")
    return True


def _fault(file: RemoteFile, data: bytes) -> str | None:
    if not data.strip():
        return "it is empty"
    if file.sha1:
        sha1 = hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()
        return None if sha1 == file.sha1 else f"its checksum is {sha1}, not {file.sha1}"
    if not data.endswith(b"\n"):  # as `_convert` leaves it
        return "it is cut off inside its last line"
    lines = sum(bool(line.strip()) for line in data.splitlines())
    return None if file.lines in (None, lines) else f"it has {lines} lines, not {file.lines}"


def _fetch(file: RemoteFile, url: str, timeout: float) -> bytes:
    logger.info("%s: fetching %s", file.local, url)
    pooch.get_logger().setLevel(logging.WARNING)  # its notes name the temporary folder
    responses: list[requests.Response] = []
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(),
        chunk_size=_BLOCK,
        timeout=timeout,
        hooks={"response": lambda response, **_: responses.append(response)},
    )
    with tempfile.TemporaryDirectory() as scratch, naming_full_disk(Path(scratch).parent):
        # `_fault` does the checking, since pooch does not know git's checksums.
        store = pooch.Pooch(scratch, "", {"file": None}, {"file": url}, retry_if_failed=_RETRIES)
        try:
            data = Path(store.fetch("file", downloader=downloader)).read_bytes()
        except (requests.RequestException, ValueError) as error:
            raise InputError(f"cannot download {url}: {error}") from error
    # Where the server only hangs up to end a file, a count of lines misses a cut inside the last.
    has_length = any(name in responses[-1].headers for name in ("Content-Length", "Transfer-Encoding"))
    if not (has_length or file.sha1 or data.endswith((b"\n", b"\r"))):
        raise InputError(f"cannot download {url}: it is cut off inside a line; run this again")
    return data


def _convert(file: RemoteFile, data: bytes, url: str, folder: Path) -> bytes:
    if file.sha1:
        return data  # kept byte for byte, so that a later run can check it again
    lines = _decode_lines(data, url)
    if file.rewrites:
        tests = _decode_lines((folder / file.rewrites).read_bytes(), file.rewrites)
        lines = _align_references(lines, tests, url)
    return "".join(f"{line}\n" for line in lines).encode()


def _decode_lines(data: bytes, name: str) -> list[str]:
    """The lines that are not blank. Stray bytes are taken for Windows-1252, as a spreadsheet saves them."""
    text, stray = UNDECODED.subn(
        lambda match: bytes([ord(match.group()) - 0xDC00]).decode("cp1252", errors="replace"),
        data.decode("utf-8-sig", errors="surrogateescape"),
    )
    if stray:
        logger.warning("%s: read %d bytes that are not UTF-8 as Windows-1252", name, stray)
    return [line for line in re.split(r"[\r\n]", text) if line.strip()]


def _align_references(references: Sequence[str], tests: Sequence[str], url: str) -> list[str]:
    """Give each test line its rewrite out of `source<TAB>rewrite` lines, which may come in any order."""
    rewrites: dict[str, deque[str]] = defaultdict(deque)  # a repeated source has a rewrite each time
    for line in references:
        source, _, rewrite = line.strip().partition("\t")
        if not rewrite:
            raise InputError(f"{url}: expected source<TAB>rewrite; got {line[:80]!r}")
        rewrites[_join_key(source)].append(rewrite.strip())
    aligned = []
    for number, test in enumerate(tests, start=1):
        if not (found := rewrites[_join_key(test)]):
            raise InputError(f"{url} has no rewrite of test line {number}: {test!r}")
        aligned.append(found.popleft())
    return aligned


def _join_key(sentence: str) -> str:
    return "".join(sentence.casefold().split())
