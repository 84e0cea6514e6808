"""The manual's links lead somewhere, and it names every flag."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import interface
import pytest

ROOT = Path(__file__).parent.parent
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("mask_transformer_plugin/shipped/*/README.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ +(.*?) *$", prose(page)):
        name = re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def broken_links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"""(?:\]\(|\b(?:src|href)=")([^\s)"]+)""", text):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        has_headings = parts.fragment and target.suffix == ".md"
        if not target.exists() or (has_headings and unquote(parts.fragment) not in anchors(target)):
            yield link


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# η and `--tau`\n# Twice\n# Twice\n```sh\n# comment\n```\n"
        "[a](#η-and---tau) [b](page.md#twice-1) `[c](code.md)` [d](https://example.org/x)\n"
        "[e](#comment) ![f](gone.png) [g](page.md#twice-2)\n",
        encoding="utf-8",
    )
    assert list(broken_links(page)) == ["#comment", "gone.png", "page.md#twice-2"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    ("command", "pages"), [("mask-transformer", MANUAL), ("fairseq", [ROOT / "docs/fairseq.md"])]
)
def test_every_flag_is_named(command, pages):
    accepted = flags_in("\n".join(fact for fact in interface.facts() if fact.startswith(f"{command} ")))
    named = flags_in("\n".join(page.read_text(encoding="utf-8") for page in pages))
    assert accepted
    assert sorted(accepted - named) == []


def test_the_tables_are_those_of_the_stored_scores():
    done = subprocess.run([sys.executable, ROOT / "scripts/write_tables.py", "--check"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
