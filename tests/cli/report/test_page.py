"""The page, as Chromium shows it."""

import re
import tomllib

import pytest

from autopolicy import Engine, ToolCall
from autopolicy.cli.report.page import MOST_ROWS
from tests.support.browser import browser
from tests.support.command_line import invoke
from tests.support.histories import claude_history
from tests.support.project import write_files
from tests.support.sessions import PUSH, ScriptedReviewer

HOSTILE = [
    "odd '</pre></td></table><script>document.title = 1</script>'",
    "odd '<img src=canary.png onerror=\"document.title = 2\">'",
    "odd '</style><!-- {{ 7 * 7 }} {% raw %} &lt; ]]>'",
    "'<svg onload=document.title=3>' x",
    "odd " + "long" * 100,
]
SHOWN_CALLS = """[...document.querySelectorAll("#stops pre")].filter(e => e.offsetHeight).map(e => e.textContent)"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


def written(home, *arguments):
    assert invoke(*arguments, "--html", home / "page.html").exit_code == 0
    return home / "page.html"


@pytest.fixture
def page(project, home):
    claude_history(home, project, ["ls"] * 7 + ["git push"] * 2 + ["rm -rf ~", *HOSTILE * 2], step=30_000)
    return written(home, "replay")


def texts(chromium, selector):
    found = chromium.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")
    return [" ".join(text.split()) for text in found]


def test_what_it_shows(chromium, page):
    chromium.open(page)
    assert texts(chromium, "h1") == ["35.0% of 20 tool calls would have run unprompted"]
    assert texts(chromium, ".verdicts b") == ["7", "12", "0", "1"]
    assert sum(int(re.search(r"review (\d+)", bar)[1]) for bar in texts(chromium, ".chart title")) == 12
    assert {"unknown-program 10", "publish 2", "odd 8", "git 2"} <= {*texts(chromium, ".ranking tr")}
    assert texts(chromium, "#stops tbody tr")[0].startswith("deny rm -rf ~ This would destroy")
    advice = tomllib.loads(chromium.evaluate("document.querySelector('#advice pre').innerText"))
    assert {"command": "git push", "verdict": "allow"} in advice["rules"]


def test_commands_stay_text_and_nothing_is_fetched(chromium, page):
    chromium.open(page)
    assert {*chromium.evaluate(SHOWN_CALLS)} == {*HOSTILE, "git push", "rm -rf ~"}
    assert chromium.evaluate("[document.title, document.scripts.length, document.images.length]") == [
        "autopolicy replay",
        1,
        0,
    ]
    assert [each["request"]["url"] for each in chromium.seen("Network.requestWillBeSent")] == [page.as_uri()]
    assert chromium.seen("Log.entryAdded") == chromium.seen("Runtime.exceptionThrown") == []


def test_markup_that_got_in_could_neither_run_nor_fetch(chromium, page):
    write_files(page.parent, {"canary.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'})
    planted = "<script>document.title = 1</script><img src=canary.svg><main>"
    page.write_text(page.read_text(encoding="utf-8").replace("<main>", planted), encoding="utf-8")
    chromium.open(page)
    assert chromium.evaluate("[document.title, document.images[0].naturalWidth]") == ["autopolicy replay", 0]


@pytest.mark.parametrize(
    ("words", "calls"), [("PUBLISH git", ["git push"]), ("deny", ["rm -rf ~"]), ("(.*", [])], ids="abc"
)
def test_search(chromium, page, words, calls):
    chromium.open(page)
    chromium.evaluate("document.getElementById('search').focus()")
    chromium.ask("Input.insertText", text=words)
    assert chromium.evaluate(SHOWN_CALLS) == calls
    assert ("No call matches." in chromium.evaluate("document.body.innerText")) == (not calls)


def test_without_scripts_all_rows_show_and_the_search_box_does_not(chromium, page):
    chromium.open(page, scripts=False)
    assert len(chromium.evaluate(SHOWN_CALLS)) == 7
    assert chromium.evaluate("document.getElementById('search').offsetHeight") == 0


def luminance(colour):
    red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 340)])
def test_it_fits_and_is_legible(chromium, page, scheme, width):
    chromium.open(page, scheme=scheme, width=width)
    assert chromium.evaluate("document.documentElement.scrollWidth") <= width
    paper = luminance(chromium.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert (paper < 0.1) == (scheme == "dark")
    for ink in {*chromium.evaluate("[...document.querySelectorAll('body *')].map(e => getComputedStyle(e).color)")}:
        dim, bright = sorted([luminance(ink), paper])
        assert (bright + 0.05) / (dim + 0.05) >= 4.5, ink


def test_a_trial_policy(chromium, page, home):
    write_files(home, {"trial.toml": '[[rules]]\ncommand = "ls"\nverdict = "deny"\nmessage = "<b>No</b>"\n'})
    chromium.open(written(home, "replay", "--policy", home / "trial.toml"))
    (change,) = texts(chromium, "#changes tbody tr")
    assert re.fullmatch(r'allow → deny ls .*"<b>No</b>" 7', change)


def test_the_log(chromium, project, home):
    session = Engine(project).session("one", host="codex")
    session.add_user_message("Push.")
    session.decide(PUSH, reviewer=ScriptedReviewer("allow"))
    for command in ("ls", "ls && rm -rf ~", HOSTILE[0]):
        session.decide(ToolCall.shell(command))
    chromium.open(written(home, "log"))
    assert texts(chromium, ".verdicts b") == ["1"] * 4
    assert chromium.evaluate(SHOWN_CALLS) == ["ls && rm -rf ~", HOSTILE[0], PUSH.action.command]
    assert {"rm 1", "git 1", "odd 1"} <= {*texts(chromium, ".ranking tr")}
    chromium.open(written(home, "log", "--verdict", "deny"))
    assert chromium.evaluate(SHOWN_CALLS) == ["ls && rm -rf ~"]


def test_its_size_is_bounded_and_a_denial_is_not_crowded_out(project, home):
    claude_history(home, project, ["rm -rf ~", *(f"odd{number} '{'<' * 900}'" for number in range(MOST_ROWS + 200))])
    html = written(home, "replay").read_text(encoding="utf-8")
    assert html.count("<td><pre>") == MOST_ROWS
    assert len(html) < 3_500_000
    assert "<pre>rm -rf ~</pre>" in html
    assert "at least 1,000 of 1,201 stops" in html
