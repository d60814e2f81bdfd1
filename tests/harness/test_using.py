"""Every action and expectation, in both browsers. A line after `! CODE` must be refused with that code."""

import asyncio

import pytest

from engines.legibility import legibility_of
from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.scenario_file import parse_line
from orchestrator.errors import Refusal
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from tests.harness.user import User
from tests.harness.workbench import write_workbench
from tests.in_process import context_for
from tests.support import environment

SCENARIOS = {
    "mouse-and-targets": """
        preview-open options
        preview-hover text=Add one
        expect-text #out "mouseover true"
        preview-click role=button[name="Add one"]
        expect-text #out "click true"
        preview-click --double #mouse
        expect-text #out "dblclick true"
        preview-click --right #mouse
        expect-text #out "contextmenu true"
        preview-click text=one MORE
        expect-text #out more
        preview-drag #handle #bin
        expect-text #out moved
        preview-drag text=Card text=Bin
        expect-text #out "dropped card"
        preview-click .inner
        preview-click "text=Inside!"
        expect-text .inner Inside!!
        ! no-match preview-click text=Add on
        ! no-match preview-hover role=link[name="Add one"]
        ! no-match preview-drag #handle #nowhere
    """,
    "restraint": """
        preview-navigate app
        expect-idle
        expect-responsive 600
        expect-style h1 font-weight 700
        ! expectation-failed expect-style h1 font-weight 400 --timeout 0
        ! no-match expect-style h1 font-wait 700
        expect-at-most 0 chrome.tabs.duplicate
        ! expectation-failed expect-at-most 0 tabs --timeout 0
        expect-error --host --absent null
        preview-eval "document.querySelector('#view').remove()"
        preview-click text=Sent
        expect-error --host null
    """,
    "elements": """
        preview-open fields.html
        expect-checked #dark
        expect-checked text=Dark
        ! expectation-failed expect-checked #dark --absent --timeout 0
        expect-checked b --absent
        ! expectation-failed expect-checked b --timeout 0
        ! not-interactable expect-checked #drink
        ! expectation-failed expect-checked #nowhere --absent --timeout 0
        expect-value #drink Tea
        ! expectation-failed expect-value #drink Te --timeout 0
        preview-type #drink ''
        expect-value #drink ''
        expect-value select Large
        expect-value select l
        ! expectation-failed expect-value select Small --timeout 0
        ! not-interactable expect-value ul One
        expect-count li 2
        expect-count ol 0
        expect-count role=button[name="Go"] 1
        ! expectation-failed expect-count li 3 --timeout 0
    """,
    "bursts-filling-and-effects": """
        preview-burst tabs 2
        expect-tab *anywhere.html?part=2
        preview-burst closings 2
        expect-tab *part=* --absent
        preview-burst requests 3
        expect-request https://site-5.test/parts/anywhere.js
        preview-open fields.html
        preview-eval chrome.storage.sync.set({list7: ["a", "b"]})
        expect-storage sync list* --at-least 2
        ! expectation-failed expect-storage sync list* --at-least 3 --timeout 0
        ! expectation-failed expect-storage list* --at-least 3 --if-set --timeout 0
        expect-storage other* --at-least 3 --if-set
        preview-fill-sync list7
        expect-storage list7 --at-least 1000
        expect-effect #dark
        ! expectation-failed expect-effect text=Go on
    """,
    "legibility": """
        preview-open options
        expect-readable
        preview-eval "document.body.innerHTML = '<form><input name=matches></form><p style=color:#aaa>Pale<p hidden style=color:#fff>Gone<p><button disabled style=color:#eee>Off'"
        expect-readable
        preview-eval "document.body.innerHTML = '<p style=color:#eee>Faint'"
        ! expectation-failed expect-readable --timeout 0
        preview-eval "document.documentElement.style.colorScheme = 'dark'"
        expect-readable
        preview-eval "document.body.innerHTML = '<img src=data:image/png,x width=20 height=20>'"
        preview-eval "document.images[0].decode().catch(() => {})"
        ! expectation-failed expect-readable --timeout 0
    """,
    "keys": """
        preview-navigate article
        preview-select h1
        preview-press g G Ctrl+Alt+k ? ArrowLeft
        expect-storage keys "gKeyG shiftGKeyG ctrlaltkKeyK shift?Slash ArrowLeftArrowLeft"
        ! expectation-failed expect-storage selected '""' --timeout 0
        preview-scroll --by 120
        expect-storage scrolled 120
        preview-click text=In the shadow
        expect-storage shadow true
        preview-press Alt+Shift+Y
        expect-storage command keyed
        preview-open options
        preview-click #field
        preview-press h i Space x Backspace 2 Enter
        expect-text #out "entered hi 2"
        ! no-match preview-select #nowhere
        ! no-match preview-scroll #nowhere
    """,
    "files-and-clipboard": """
        preview-open options
        expect-download * --absent
        expect-clipboard copied --absent
        preview-click text=Export
        expect-download notes/all.txt --content kept
        ! expectation-failed expect-download *.txt --content lost --timeout 0
        preview-upload text=Import backup.txt
        expect-text #out "backup.txt restored words"
        ! not-interactable preview-upload #field backup.txt
        preview-click #copy
        expect-clipboard copied words
        ! expectation-failed expect-clipboard other words --timeout 0
        preview-reset --keep-outputs
        expect-clipboard copied words
        preview-open fields.html
        ! no-match preview-upload #pick --download *.json
        preview-upload #pick --download *
        expect-text #picked "all.txt kept"
        preview-reset
        expect-download * --absent
        expect-clipboard copied --absent
    """,
    "network": """
        preview-open options
        expect-request https://api.test/* --absent
        preview-route api.test/links --method put --status 201 --header X-Id=7 --body made --cors
        preview-route api.test/links --method POST --status 500
        preview-click #send
        expect-text #out "201 7 made"
        expect-request https://api.test/links --method PUT --body Tea
        ! expectation-failed expect-request https://api.test/links --body Coffee --timeout 0
        expect-request https://api.test/links --header Content-Type=text/*
        ! expectation-failed expect-request https://api.test/links --header Authorization=* --timeout 0
        ! expectation-failed expect-request https://api.test/links --method OPTIONS --timeout 0
        preview-route https://api.test/* --abort
        preview-click #send
        expect-text #out failed
        preview-route https://api.test/* backup.txt --delay 0.2 --cors
        preview-click #send
        expect-text #out "200 null restored words"
    """,
    "gestures-and-permissions": """
        expect-storage commands ["bare", "keyed"]
        preview-suspend
        preview-menu mark
        expect-text --host "Chosen on Example Domain at https://example.com/"
        ! expectation-failed expect-storage command orchestrator-gesture --timeout 0
        preview-navigate search
        preview-command bare
        expect-text --host bare
        preview-menu ask
        expect-storage history false
        preview-menu ask --accept
        expect-storage history true
        preview-open options
        preview-click #ask
        expect-text #out "granted false false"
        preview-click #ask --accept
        expect-text #out "granted true true"
    """,
    "events": """
        expect-badge ''
        ! no-match preview-notification click
        ! no-match preview-alarm daily
        preview-suspend
        preview-alarm hourly
        expect-badge 12
        ! expectation-failed expect-badge 1 --timeout 0
        expect-notification Water the plants
        ! expectation-failed expect-notification Feed the cat --timeout 0
        ! no-match preview-notification button 0
        preview-notification close
        expect-storage closed hourly
        expect-notification Reminder --absent
        preview-alarm hourly
        expect-notification Reminder
        preview-notification click
        expect-tab *list.html?hourly
        preview-omnibox oat milk
        expect-storage entered "oat milk"
        preview-restart
        expect-storage started {}
        expect-storage installs 1
        expect-storage entered "oat milk"
        ! expectation-failed expect-tab *list.html --timeout 0
        ! expectation-failed expect-storage --absent local entered --timeout 0
        ! expectation-failed expect-storage --absent entered "oat milk" --timeout 0
        expect-storage --absent entered "soy milk"
        preview-reset
        expect-storage --absent entered
        expect-storage installs 1
        ! expectation-failed expect-storage entered "oat milk" --timeout 0
    """,
    "tabs-and-fixtures": """
        ! not-allowed preview-tab close
        preview-tab new app
        preview-click text=Sent
        expect-tab example.com/app?folder=sent
        preview-tab 1
        expect-text h1 "Example Domain"
        preview-tab 2
        expect-text "Folder: sent"
        ! no-match preview-tab 3
        preview-tab close
        expect-tab */app --absent
        expect-text h1 "Example Domain"
        preview-open list.html
        expect-text h1 "All reminders"
        ! no-match preview-open lost.html
        preview-navigate editor
        preview-type role=textbox[name=Rich] Hello
        expect-text #rich Hello
        preview-navigate strict
        preview-eval if (!document.querySelector("[http-equiv]").content.includes("trusted-types")) null.lax
        preview-navigate media
        preview-eval --timeout 60 await new Promise((go) => { video.ontimeupdate = go; })
        ! surface-not-responding preview-eval --timeout 0.2 await new Promise(() => {})
    """,
    "data-dialogs-and-windows": """
        preview-change download add
        expect-download kettle.svg
        preview-change download remove
        ! not-declared preview-change cookie add
        preview-open options
        ! dialog-opened preview-click #sure
        preview-dialogs accept
        preview-click #sure
        expect-text #out "sure true"
        preview-dialogs dismiss
        preview-click #sure
        expect-text #out "sure false"
        preview-click #later
        preview-click #late
        preview-tab new article --window
        preview-tab new search
        preview-tab */article
        expect-tab */search
        ! no-match preview-tab */product
        preview-tab close others
        expect-tab */search --absent
        expect-tab */article
    """,
    "errors": """
        preview-open options
        preview-click #offline
        expect-text #out logged
        expect-error TypeError --absent
        ! expectation-failed expect-error on purpose --timeout 0
        preview-click #crash
        expect-error on purpose
        preview-click #logs
        expect-error TypeError
        ! expectation-failed expect-error TypeError --absent --timeout 0
    """,
}


@pytest.fixture(scope="module", params=BROWSERS, ids=lambda browser: browser.id)
def installed(request, tmp_path_factory):
    folder, reused = write_workbench(tmp_path_factory.mktemp("using") / "workbench"), ReusedBrowser(request.param)
    with asyncio.Runner() as runner:
        try:
            build = Builder(folder, {}).build(request.param.family, True)
            yield User(runner.run, runner.run(reused.install(build, Surroundings(folder, environment(), Network()))))
        finally:
            runner.run(reused.process.close())


@pytest.fixture
def user(installed):
    harness = installed.harness
    installed.wait(harness.background())
    installed.do("preview-reset")
    yield installed
    installed.wait(harness.engine.activity())
    harness.engine.journal.clear()
    harness.site.added_routes.clear()
    harness.evidence.expected_errors.clear()
    harness.evidence.dialog_answer = None
    harness.site.fixture, harness.chosen_url = "generic", None


@pytest.mark.browser
@pytest.mark.parametrize("name", SCENARIOS)
def test_each_line_holds_or_is_refused_as_marked(user, name):
    for text in map(str.strip, SCENARIOS[name].strip().splitlines()):
        _, code, text = text.split(" ", 2) if text.startswith("!") else (None, None, text)
        try:
            user.do(text)
        except Refusal as refusal:
            assert refusal.code == code, f"{text}: {refusal.sentence}"
        else:
            assert code is None, f"{text} was not refused"
    assert user.errors() == ()


@pytest.mark.browser
def test_a_popup_is_clipped_only_where_it_cannot_be_scrolled(user):
    def faults_after(code):
        user.do(f'preview-eval "{code}"')
        return [one.kind for one in user.wait(legibility_of(user.harness.shown().page, is_popup=True)).faults]

    user.do("preview-open options")
    assert faults_after("document.body.innerHTML = '<p style=padding-top:3000px>Far down'") == []
    assert faults_after("document.body.style.overflow = 'hidden'") == ["clipped"]


def test_every_new_kind_of_line_is_tried():
    tried = {word for lines in SCENARIOS.values() for word in lines.split()}
    elsewhere = {name for name, command in ACTION_COMMANDS.items() if command.group == "State"}
    assert ACTION_COMMANDS.keys() - tried - elsewhere == {
        "expect-cookie",
        "expect-screenshot",
        "preview-action",
        "preview-cookie",
        "preview-describe",
        "preview-screenshot",
        "preview-text",
        "preview-update",
        "preview-wait",
    }


@pytest.mark.browser
def test_replies_say_what_was_refused_or_simulated_and_what_is_near(user):
    assert user.do("preview-restart").facts == {"simulated": False}
    user.do("preview-open options")
    assert "It was refused; --accept grants it." in user.do("preview-click #ask").sentence
    with pytest.raises(Refusal, match=r'Nearest: role=button\[name="Export"\]'):
        user.do("preview-click text=Exprot")


@pytest.mark.browser
def test_a_crash_that_is_only_logged_is_an_error_at_its_line_and_outlasts_a_reset(user):
    for text in ("preview-open options", "preview-click #logs", "preview-reset"):
        user.do(text)
    assert [(error.file, error.line) for error in user.errors()] == [("options.js", 2)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("expect-text --absent a problem occurred", "may be an element or the text's first word"),
        ("preview-press Hyper+K", "is no modifier"),
        ("preview-press hello", "is no key"),
        ("preview-click role=button[label=a]", "cannot be read"),
        ("preview-click a --double --right", "not both"),
        ("preview-upload input", "or else --download"),
        ("preview-upload input absent.txt", "not a file"),
        ("preview-upload input ../outside.txt", "outside"),
        ("preview-route a.test ../outside.txt", "outside"),
        ("preview-route a.test --status 99", "from 200 to 599"),
        (r"preview-route a.test --header $'A=b\nC: d'", "on one line"),
        ("preview-notification button", "its number"),
        ("preview-tab last", "Give `list`"),
        ("preview-open poppup", "is not one of"),
        ("preview-eval 1 --timeout 601", "from 0 to 600"),
    ],
)
def test_a_bad_line_is_refused_as_it_is_read(tmp_path, text, words):
    (tmp_path / "outside.txt").touch()
    (tmp_path / "x").mkdir()
    with pytest.raises(Refusal, match=words):
        parse_line(text, 1, context_for(tmp_path / "x"))
