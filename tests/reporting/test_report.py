import math
import os
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

from mask_transformer_plugin.editing.edits import Edit, apply_edits
from mask_transformer_plugin.inference.explained import Explained, Overview, WordReason
from mask_transformer_plugin.inference.results import Result
from mask_transformer_plugin.reporting.checks import MAX_CHARACTERS, MAX_TEXTS
from mask_transformer_plugin.reporting.curves import training_curves
from mask_transformer_plugin.reporting.page import render_page

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split() + ["--host-resolver-rules=MAP * ~NOTFOUND"]
HISTORY = [
    {"updates": 100, "loss": 3.0, "transfer_score": 20, "style": 30, "content": 60, "fluency": 10},
    {"updates": 200, "loss": 1.5, "transfer_score": 50, "style": 80, "content": 55, "fluency": 40},
]
MARKERS = {"rude": [("awful", 1234.5), ("cold", 7.25)], "plain": [], "kind": [("lovely", 40.0)]}
OVERVIEW = Overview(list(MARKERS), "transformer", MARKERS, HISTORY)


def explained(source, quality=1.0, *, new="warm", by="dictionary", others=()):
    """A text whose last word has most of the attention, is a marker, and was replaced."""
    *kept, (start, end) = [match.span() for match in re.finditer(r"\S+", source)]
    words = [WordReason(*span, 0.25 / len(kept), 0.0, None) for span in kept]

    def result(new, quality):
        edits, masked = [Edit(start, end, source[start:end], new)], f"{source[:start]}<mask>{source[end:]}"
        text = apply_edits(source, edits)
        return Result(source, masked, text, edits, 0.999, False, [], quality, "rewritten", "rude")

    best = result(new, quality)
    best.alternatives.extend(result(other, 0.6) for other in others)
    return Explained(best, [*words, WordReason(start, end, 0.75, 7.5, by)])


def unchanged(source, status, quality=0.0, style="rude"):
    flagged = status in ("failed", "unsupported")
    return Explained(Result(source, source, source, [], 0.9, flagged, [], quality, status, style), [])


TEXTS = [
    explained("The soup was cold", 0.999, others=["hot", "fine"]),
    explained("A slow waiter", 0.4999, by="attention"),
    unchanged("", "no_style", style=None),
    explained("Never again", 0.2, by="search"),
    explained("It was so-so", 0.5, by="user"),
]


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not executable:
        (pytest.fail if os.environ.get("MASK_TRANSFORMER_REQUIRE_BROWSER") else pytest.skip)("no Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a file. By the end of the test it must have asked for nothing, and logged nothing."""
    page, events, visited = browser.new_page(), [], []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(str(event)))

    def visit_file(path):
        visited.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield visit_file
    page.close()
    assert events == visited


@pytest.fixture
def show(visit, tmp_path):
    def show_page(texts, overview=OVERVIEW, name="kind"):
        html = render_page(texts, overview, to=name, model_name=name)
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        return visit(tmp_path / "page.html")

    return show_page


def contents(page, selector):
    return page.locator(selector).all_text_contents()


def outputs(page, selector=".output"):
    kept = "p => [...p.childNodes].filter(node => node.nodeName != 'DEL').map(node => node.textContent)"
    return list(map("".join, page.locator(selector).evaluate_all(f"all => all.map({kept})")))


def test_the_page_shows_the_texts_a_summary_the_markers_and_the_curves(show):
    page = show(TEXTS)
    assert contents(page, ".source") == [text.result.source for text in TEXTS]
    assert contents(page, ".masks") == [text.result.masked for text in TEXTS]
    assert outputs(page) == [text.result.text for text in TEXTS]
    assert contents(page, "#text-1 .output :is(del, ins)") == ["cold", "warm"]
    assert contents(page, ".quality b") == ["0.999", "0.499", "0.200", "0.500"]
    assert contents(page, "#summary dd") == ["5", "4", "2", "0.549", "33%"]
    letters = "all => all.map(word => getComputedStyle(word, '::after').content).join('')"
    assert page.locator(".source [data-by]").evaluate_all(letters) == '"D""A""S""U"'
    assert contents(page, "#markers h3") == ["rude", "plain", "kind"]
    assert contents(page, "#markers li") == ["awful 1,234×", "cold 7.2×", "lovely 40.0×"]
    assert contents(page, "figcaption span") == ["last 50", "last 80", "last 55", "last 40", "last 1.5"]


def test_each_status_is_shown_and_counted_and_a_text_without_style_is_not_doubtful(show):
    qualities = {"failed": 0.0, "unsupported": 0.0, "already": 0.9, "no_style": 0.0}
    page = show([unchanged("Some words", *each) for each in qualities.items()])
    assert contents(page, ".status") == ["failed", "unsupported", "already", "no style"]
    assert contents(page, ".doubtful .status") == ["failed", "unsupported"]
    summary = dict(zip(contents(page, "#summary dt"), contents(page, "#summary dd"), strict=True))
    assert summary.items() >= {"Failed": "1", "No style": "1", "Mean quality": "0.300"}.items()


def test_the_filter_keeps_the_texts_below_the_threshold(show):
    page = show(TEXTS)
    page.get_by_label("Only the doubtful").check()
    assert contents(page, ".number:visible") == ["2", "4"]
    page.locator("#threshold").fill("0.6")
    assert contents(page, ".number:visible") == ["2", "4", "5"]
    assert contents(page, "#doubtful, #shown") == ["3", "Showing 3 of 5"]
    page.locator("#slider").fill("0.3")
    expect(page.locator("#threshold")).to_have_value("0.3")
    assert contents(page, ".number:visible") == ["4"]
    page.locator("#threshold").fill("0.1")
    expect(page.get_by_text("No text is below")).to_be_visible()
    page.get_by_label("Only the doubtful").uncheck()
    assert contents(page, ".number:visible") == list("12345")


def test_the_keyboard_reaches_the_scores_of_each_word_and_the_alternatives(show):
    page = show(TEXTS)
    page.locator("#threshold").focus()
    for key in ("Tab", "Enter", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#text-1 tbody tr")).to_have_count(4)
    assert contents(page, "tbody tr:first-child > :visible") == ["The", "8.3%", "–", "–"]
    assert contents(page, "tbody tr:last-child > :visible") == ["cold", "75.0%", "7.5×", "dictionary"]
    assert outputs(page, ".alternatives p:visible") == ["The soup was hot", "The soup was fine"]


AWKWARD = {
    "</script><script>window.ran=1</script> <img/src=x.png/onerror=window.ran=1>": None,
    "\"'><svg onload=window.ran=1> </title></style><!-- &amp; {{7*7}} <mask> <b>": None,
    "  runs   of\tspaces\nand lines  ": None,
    "האוכל היה קר \u202e الطعام 😀 冷たい": None,
    "a\0b\x1b \udc80c\ud800": "a␀b␛ \ufffdc\ufffd",
    "long " + "x" * 300: None,
}


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_users_text_stays_text_and_fits_a_narrow_screen(show, text):
    shown = AWKWARD[text] or text
    overview = Overview([text], "infill", {text: [(text, 2.0)]}, [])
    page = show([explained(f"{text} bad", new=text, others=[text])], overview, name=text)
    page.set_viewport_size({"width": 320, "height": 600})
    page.locator("summary").click()
    expect(page.locator("tbody bdi")).to_have_count(len(shown.split()) + 1)
    assert contents(page, "tbody bdi") == [*shown.split(), "bad"]
    assert page.locator(".source").inner_text() == f"{shown} bad"
    assert contents(page, ".masks") == [f"{shown} <mask>"]
    assert contents(page, "header bdi, #markers bdi, article ins") == [shown] * 6
    assert page.locator("script, img, svg").count() == 1 and page.evaluate("window.ran") is None
    assert page.locator(".mask").count() == ("<mask>" not in text)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_policy_stops_a_script_that_got_into_the_page(browser):
    html = render_page(TEXTS, OVERVIEW, to="kind", model_name="model")
    with browser.new_page() as page:
        page.set_content(html.replace("<main>", "<main><script>window.ran = 1</script>"))
        assert page.evaluate("window.ran") is None
        expect(page.locator("#shown")).to_have_text("Showing 5 of 5")


@given(st.lists(st.floats(0, 1e6) | st.sampled_from([math.nan, math.inf]), max_size=5))
def test_a_curve_has_each_finite_value_inside_its_plot(losses):
    curves = training_curves([{"updates": 50 * index, "loss": loss} for index, loss in enumerate(losses)])
    points = [point for curve in curves for point in curve.points]
    assert len(points) == sum(map(math.isfinite, losses))
    assert all(0 <= place <= 100 for point in points for place in point)


def test_a_higher_value_is_drawn_higher_between_round_ticks():
    style = training_curves(HISTORY)[1]
    assert style.y_ticks[0] == (100, "20") and style.y_ticks[-1] == (0, "80")
    assert style.points == [(0, 83.33), (100, 0)]


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("--out notes.html", "bad", "not an earlier report"),
        ("--out in.txt --overwrite", "bad", "is the input"),
        ("--out link --overwrite", "bad", "is the input"),
        ("--out . --overwrite", "bad", "is a folder"),
        ("--out pipe --overwrite", "bad", "not a plain file"),
        ("--out notes.html/page.html", "bad", "Not a directory"),
        ("--out " + "x" * 256, "bad", "too long"),
        ("--out -", "bad", "standard output"),
        ("--out page.html --marked", "fine\n[[bad", "in.txt, text 2: a marked span is opened"),
        ("--out new/page.html", " \n\n", "has no text"),
        ("--out page.html", "bad\n" * (MAX_TEXTS + 9), "in.txt, text 5,001: a report holds at most"),
        ("--out page.html", ("x" * 1000 + "\n") * (MAX_CHARACTERS // 900), "in.txt, text 1,001: a report"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_is_refused_before_the_model_is_opened(
    command, tmp_path, monkeypatch, arguments, text, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(text)
    (tmp_path / "notes.html").write_text("<!doctype html>\nmine")
    os.symlink("in.txt", "link")
    os.mkfifo("pipe")
    printed = command("report", "--model", "absent", "--to", "kind", *arguments.split(), "in.txt", status=2)
    assert message in printed.err
    assert sorted(os.listdir()) == ["in.txt", "link", "notes.html", "pipe"]
    assert (tmp_path / "in.txt").read_text() == text


def test_the_command_reports_what_transfer_does(command, model_folder, model, negative, tmp_path, visit):
    lines, out = [*negative[:3], ""], tmp_path / "page.html"
    (tmp_path / "in.txt").write_text("\n".join(lines) + "\n")
    out.write_text("something else")
    report = ["report", "--model", model_folder, "--to", "positive", "--out", out, tmp_path / "in.txt"]
    command(*report, "--overwrite", "--nbest", 1)
    assert "Alternatives" not in out.read_text(encoding="utf-8")
    command(*report)  # an earlier report needs no --overwrite

    page, results = visit(out), model.transfer(lines, "positive", nbest=4)
    assert outputs(page) == [result.text for result in results]
    others = [other.text for result in results for other in result.alternatives]
    assert others and outputs(page, ".alternatives p") == others
    assert page.locator(".source [data-by]").count() >= 3
    assert contents(page, "#markers h3") == model.styles
