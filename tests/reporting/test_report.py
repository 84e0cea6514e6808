import json
import math
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import mask_transformer_plugin as package
from mask_transformer_plugin.corpus.pairs import read_pairs
from mask_transformer_plugin.editing.edits import Edit, apply_edits
from mask_transformer_plugin.files.records import Input
from mask_transformer_plugin.files.table import ReadingOptions
from mask_transformer_plugin.inference.explained import Explained, Overview, WordReason
from mask_transformer_plugin.inference.results import Result
from mask_transformer_plugin.reporting.curves import training_curves
from mask_transformer_plugin.reporting.page import render_page
from mask_transformer_plugin.reporting.reading import MAX_CHARACTERS, MAX_TEXTS, Ids, read_page_input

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
    page, events, visited = browser.new_context().new_page(), [], []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(str(event)))

    def visit_file(path):
        visited.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield visit_file
    page.context.close()
    assert events == visited


@pytest.fixture
def show(visit, tmp_path):
    def show_page(texts, overview=OVERVIEW, name="kind", ids=None):
        html = render_page(texts, overview, to=name, model_name=name, ids=ids)
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        return visit(tmp_path / "page.html")

    return show_page


def contents(page, selector):
    return page.locator(selector).all_text_contents()


def outputs(page, selector=".output"):
    kept = "p => [...p.childNodes].filter(node => node.nodeName != 'DEL').map(node => node.textContent)"
    return list(map("".join, page.locator(selector).evaluate_all(f"all => all.map({kept})")))


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


@pytest.fixture
def download(tmp_path):
    """The page's pairs, as `train` reads them."""

    def downloaded_pairs(page):
        with page.expect_download() as started:
            page.locator("#download").click()
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return read_pairs(path)

    return downloaded_pairs


def test_the_page_shows_the_texts_a_summary_the_markers_and_the_curves(show):
    page = show(TEXTS)
    page.get_by_label("In the input’s order").check()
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
    qualities = {"no_style": 0.0, "failed": 0.0, "unsupported": 0.0, "already": 0.9}
    page = show([unchanged("Some words", *each) for each in qualities.items()])
    assert contents(page, ".status") == ["failed", "unsupported", "already", "no style"]
    assert contents(page, ".number") == list("2341")
    assert contents(page, ".doubtful .status") == ["failed", "unsupported"]
    summary = dict(zip(contents(page, "#summary dt"), contents(page, "#summary dd"), strict=True))
    assert summary.items() >= {"Failed": "1", "No style": "1", "Mean quality": "0.300"}.items()


def test_the_filter_keeps_the_texts_below_the_threshold(show):
    page = show(TEXTS)
    page.get_by_label("Only the doubtful").check()
    assert contents(page, ".number:visible") == ["4", "2"]
    page.locator("#threshold").fill("0.6")
    assert contents(page, ".number:visible") == ["4", "2", "5"]
    assert contents(page, "#doubtful, #shown") == ["3", "Showing 3 of 5"]
    page.locator("#slider").fill("0.3")
    expect(page.locator("#threshold")).to_have_value("0.3")
    assert contents(page, ".number:visible") == ["4"]
    page.locator("#threshold").fill("0.1")
    expect(page.get_by_text("No text is below")).to_be_visible()
    page.get_by_label("Only the doubtful").uncheck()
    assert contents(page, ".number:visible") == list("42513")


def test_the_keyboard_reaches_the_scores_of_each_word_and_the_alternatives(show):
    page = show(TEXTS)
    press(page, "j j j j")
    assert outputs(page, ".alternatives p:visible") == ["The soup was hot", "The soup was fine"]
    press(page, "Tab " * 9 + "Enter Enter Enter")
    expect(page.locator("#text-1 tbody tr")).to_have_count(4)
    assert contents(page, "tbody tr:first-child > :visible") == ["The", "8.3%", "–", "–"]
    assert contents(page, "tbody tr:last-child > :visible") == ["cold", "75.0%", "7.5×", "dictionary"]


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
    page = show([explained(f"{text} bad", new=text, others=[text])], overview, text, Ids(text, [text]))
    page.set_viewport_size({"width": 320, "height": 600})
    page.get_by_text("Word scores").last.click()
    page.get_by_text("1 alternative").click()
    expect(page.locator("tbody bdi")).to_have_count(len(shown.split()) + 1)
    assert contents(page, "tbody bdi") == [*shown.split(), "bad"]
    assert page.locator(".source").inner_text() == f"{shown} bad"
    assert contents(page, ".masks") == [f"{shown} <mask>"]
    assert contents(page, "header bdi, #markers bdi, article ins, .heads bdi, .number") == [shown] * 8
    assert page.locator("script, img, svg").count() == 1 and page.evaluate("window.ran") is None
    assert page.locator(".mask").count() == ("<mask>" not in text)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


TWO_STYLES = Overview(["rude", "kind"], "transformer", {}, [])
FACT = "We open at nine"
TO_REVIEW = [
    unchanged("What a dump it is", "failed"),
    explained("The soup was cold", 0.1, others=["hot", "fine"]),
    explained("The bread was stale", 0.2, new="fresh"),
    explained("The room was dark", 0.3),
    explained("The door is red", 0.4),
    unchanged("What a lovely day", "already", 0.9, "kind"),
    unchanged(FACT, "no_style"),
]


def test_a_review_by_keyboard_survives_a_reload_and_downloads_as_pairs(show, download):
    page = show(TO_REVIEW, TWO_STYLES)
    expect(page.locator("#download")).to_be_disabled()
    press(page, "j a c Enter")  # a failed text can be neither accepted nor its own correction
    assert contents(page, "#progress") == ["0 of 7 reviewed"]
    page.locator("textarea").fill("What a find")
    page.keyboard.type(" and a joy")  # these letters are keys elsewhere
    press(page, "Enter 3 2 r u a r")
    page = show(TO_REVIEW, TWO_STYLES)
    press(page, "j n a a")  # it goes on at the first row without a decision
    decisions = ["Corrected", "Alternative", "Accepted", "Rejected", "No style", "Accepted", "Accepted"]
    assert contents(page, ".decision") == decisions
    assert contents(page, "#progress, #download") == ["7 of 7 reviewed", "Download 5 pairs"]
    pairs = download(page)
    assert [getattr(pair, "only_to", None) for pair in pairs] == ["kind", "kind", "kind", None, None]
    assert pairs == [
        {"rude": "What a dump it is", "kind": "What a find and a joy"},
        {"rude": "The soup was cold", "kind": "The soup was fine"},
        {"rude": "The bread was stale", "kind": "The bread was fresh"},
        {"rude": "The door is red", "kind": "The door is red"},
        {"rude": FACT, "kind": FACT},
    ]


def test_a_decision_belongs_to_its_output_and_a_second_click_takes_it_back(show):
    page = show(TO_REVIEW[1:4], TWO_STYLES)
    for number in (1, 2, 3, 3):
        page.locator(f"#text-{number}").get_by_role("button", name="Accept").click()
    page.locator("#text-3").get_by_role("button", name="Correct").click()
    page.locator("textarea").fill("The room was bri")
    page = show([TO_REVIEW[0], explained("The soup was cold", 0.1, new="cool"), *TO_REVIEW[2:4]], TWO_STYLES)
    assert contents(page, ".decision") == ["", "", "Accepted", ""]
    expect(page.locator("#text-4 textarea")).to_have_value("The room was bri")


def test_two_tabs_share_one_review(show):
    page = show(TO_REVIEW, TWO_STYLES)
    other = page.context.new_page()
    other.goto(page.url)
    press(other, "j r")
    expect(page.locator("#progress")).to_have_text("1 of 7 reviewed")


def test_a_browser_that_stores_nothing_says_so_and_still_downloads(show, download):
    page = show(TO_REVIEW[1:2], TWO_STYLES)
    page.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }; null")
    press(page, "j a")
    expect(page.get_by_role("alert")).to_be_visible()
    assert download(page) == [{"rude": "The soup was cold", "kind": "The soup was warm"}]


def test_with_three_styles_each_source_goes_under_its_own(show, download):
    plain = TO_REVIEW[2]._replace(result=replace(TO_REVIEW[2].result, source_style="plain"))
    page = show([TO_REVIEW[1], plain, *TO_REVIEW[5:]])
    press(page, "j a a c")
    page.locator("textarea").fill("What a truly lovely day")
    press(page, "Enter")
    assert contents(page, "#text-3 .decision, #download") == ["Download 2 pairs", "Choose its style"]
    page.locator("select:focus").select_option("plain")
    press(page, "Escape j n")
    assert download(page) == [
        {"rude": "The soup was cold", "kind": "The soup was warm"},
        {"plain": "The bread was stale", "kind": "The bread was fresh"},
        {"plain": "What a lovely day", "kind": "What a truly lovely day"},
        {"rude": FACT, "plain": FACT, "kind": FACT},
    ]


def test_the_pairs_hold_any_text_as_it_is(show, download):
    starts = ["=SUM(A1) is", "-1 star,", "'+1' or", '@Bo; ="x"', "a\\b\r\nc\u2028d", "\x1b\x7f </p> 😀"]
    page = show([explained(f"{start} so very bad") for start in starts], TWO_STYLES)
    press(page, "j" + " a" * len(starts))
    spaced = [" ".join(start.split()) for start in starts]  # as in any pairs file
    assert download(page) == [{"rude": f"{s} so very bad", "kind": f"{s} so very warm"} for s in spaced]


@pytest.mark.parametrize(
    ("header", "wanted", "expected"),
    [
        ("shop_id,reviewId", None, Ids("reviewId", ["007", "008"])),
        ("ID,review_id", None, Ids("ID", ["5", "5"])),
        ("shop_id,paid", None, None),
        ("id,ticket", "ticket", Ids("ticket", ["007", "008"])),
    ],
)
def test_the_id_is_the_column_that_tells_the_rows_apart(tmp_path, header, wanted, expected):
    (path := tmp_path / "in.csv").write_text(f"{header},text\n5,007,It was bad.\n\n5,008,It was worse.\n")
    assert read_page_input(Input(str(path), ReadingOptions()), wanted).ids == expected


def save(path, texts, **changes):
    path.write_text("".join(json.dumps(asdict(text.result) | changes) + "\n" for text in texts))
    return path


def test_saved_results_open_without_a_model_or_torch(tmp_path, visit, download):
    out, saved = tmp_path / "page.html", save(tmp_path / "saved", TO_REVIEW)
    program = """import sys
from mask_transformer_plugin.cli.main import main
assert main(sys.argv[1:]) == 0 and "torch" not in sys.modules"""
    with saved.open() as stdin:
        arguments = ["report", "--to", "kind", "--nbest", "2", "--out", out]
        subprocess.run([sys.executable, "-c", program, *arguments], stdin=stdin, check=True)
    page = visit(out)
    assert outputs(page) == [text.result.text for text in TO_REVIEW]
    assert outputs(page, ".alternatives p") == ["The soup was hot"]
    press(page, "j j 1")
    assert download(page) == [{"rude": "The soup was cold", "kind": "The soup was hot"}]


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        ("--to rude", {}, "was transferred from 'rude'"),
        ("--to knid", {}, "was transferred to 'kind', not to 'knid'"),
        ("--to kind --min-quality 0", {}, "--min-quality has no effect"),
        ("--to kind --text-column source", {}, "pass --model"),
        ("--to kind", {"source_style": None}, "names no style but 'kind'"),
        ("--to kind", {"text": "Mended by hand"}, "line 1 is not as transfer --json writes it: its edits"),
        ("--to kind", {"status": None, "quality": None}, "its status is null"),  # as from mask
        ("--to kind", {"quality": "high"}, 'its quality is "high"'),
        ("--to kind", {"quality": math.nan}, "must be from 0 to 1"),
        ("--to kind", {"edits": [{"start": 0}]}, "it has no 'end'"),
    ],
)
def test_saved_results_that_would_be_misread_are_refused(command, tmp_path, arguments, changes, message):
    out, saved = tmp_path / "page.html", save(tmp_path / "saved.jsonl", TO_REVIEW, **changes)
    assert message in command("report", saved, "--out", out, *arguments.split(), status=2).err
    assert not out.exists()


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
        ("--out page.html --id-column key", "bad", "no column 'key' for --id-column"),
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


def test_the_command_reports_what_transfer_does(command, tmp_path, visit):
    lines = ["The soup was awful.", "The staff was rude.", "The room was dirty.", ""]
    model, out = package.StyleTransfer.load("yelp"), tmp_path / "page.html"
    (tmp_path / "in.txt").write_text("\n".join(lines) + "\n")
    out.write_text("something else")
    report = ["report", "--model", "yelp", "--to", "pos", "--out", out, tmp_path / "in.txt"]
    command(*report, "--overwrite", "--nbest", 1)
    assert "Use 1" not in out.read_text(encoding="utf-8")
    command(*report)  # an earlier report needs no --overwrite

    page, results = visit(out), model.transfer(lines, "pos", nbest=4)
    page.get_by_label("In the input’s order").check()
    assert outputs(page) == [result.text for result in results]
    others = [other.text for result in results for other in result.alternatives]
    assert others and outputs(page, ".alternatives p") == others
    assert page.locator(".source [data-by]").count() >= 3
    assert contents(page, "#markers h3") == model.styles

    saved = tmp_path / "saved.jsonl"
    command("transfer", *report[1:5], "--json", "--workers", 1, "--out", saved, tmp_path / "in.txt")
    command(*report[:-1], saved)
    page = visit(out)
    page.get_by_label("In the input’s order").check()
    assert contents(page, ".source") == lines  # and not the outputs, transferred again
    assert contents(page, "#markers h3") == model.styles
