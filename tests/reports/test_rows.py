"""One cause is one row, and two causes are two."""

from dataclasses import replace

import pytest

from engines.events import remote_script_notice
from orchestrator.advice import ADVICE
from orchestrator.notes import Note
from orchestrator.reports.github.annotations import annotations
from orchestrator.reports.github.summary import job_summary
from orchestrator.reports.places import Repository
from orchestrator.reports.rows import rows_of
from orchestrator.reports.verdict_json import extension_json
from orchestrator.reports.verdict_text import verdicts_text
from orchestrator.verify.result import StepSeen
from orchestrator.web.cards import diagnostics_json
from orchestrator.web.findings import findings_json
from tests.reports.made_up import cards_of, made_result, page_of
from tests.support import page, run, write_extension

V8 = "Uncaught TypeError: Cannot read properties of undefined (reading 'b')"
SPIDERMONKEY = 'TypeError: can\'t access property "b", data.a is undefined'
BLOCKED = "It follows a blocked request for https://api.test/{}. Answer that with --route URL=FILE, or use --online."
REMOTE = '<p>Hi</p><script src="https://cdn.test/chart.js"></script>'


def on(surface, message, file=None, line=None, **more):
    return Note(message, realm="surface", surface=surface, file=file, line=line, **more)


def test_two_wordings_of_an_error_are_one_row_in_every_report_with_the_steps_once(tmp_path):
    steps = ("preview-open popup", "preview-click #go")
    result = made_result(
        [on("popup", V8, "p.js", 2, column=8, steps=("preview-suspend", *steps))],
        [on("popup", SPIDERMONKEY, "p.js", 2, column=1, steps=steps)],
    )
    [remark] = page_of(result).find_class("remark")
    [annotation] = annotations([result], Repository(tmp_path, {}))
    [finding], [diagnostic] = findings_json(result)["findings"], diagnostics_json(cards_of(result))
    for report in (verdicts_text([result]), job_summary([result], None), remark.text_content(), annotation):
        assert f"In Chromium: {V8}" in report and f"In Firefox: {SPIDERMONKEY}" in report
        assert report.count("preview-click #go") == 1 and "preview-suspend" not in report
    assert finding["message"] == diagnostic["message"] == f"In Chromium: {V8}\nIn Firefox: {SPIDERMONKEY}"
    engines = extension_json(result)["engines"].values()
    assert [[error["message"] for error in own["errors"]] for own in engines] == [[V8], [SPIDERMONKEY]]


@pytest.mark.parametrize(
    ("chromium", "firefox"),
    [
        ([on("popup", V8, "p.js", 2)], [on("popup", SPIDERMONKEY, "p.js", 3)]),
        ([on("popup", V8, "p.js", 2)], [on("popup", SPIDERMONKEY, "q.js", 2)]),
        ([on("popup", V8, "min.js", 1, column=40)], [on("popup", SPIDERMONKEY, "min.js", 1, column=9000)]),
        ([on("popup", V8, "p.js", 2), on("popup", "Error: another", "p.js", 2)], []),
        ([on("popup", V8)], [on("popup", SPIDERMONKEY)]),
        ([on("popup", "The script a.js did not load."), on("popup", "The script b.js did not load.")], []),
        ([on("popup", "Failed to fetch", "p.js", 1), on("popup", "Failed to fetch", "p.js", 2, doubt=BLOCKED)], []),
    ],
)
def test_two_faults_stay_two_rows(chromium, firefox):
    assert len(rows_of(made_result(chromium, firefox).runs)) == 2


def test_errors_on_a_minified_line_are_paired_by_their_columns():
    chromium = [on("popup", f"V8 {column}", "min.js", 1, column=column) for column in (100, 150)]
    firefox = [on("popup", f"Gecko {column}", "min.js", 1, column=column) for column in (145, 95)]
    assert [row.note.message for row in rows_of(made_result(chromium, firefox).runs)] == [
        "In Chromium: V8 100\nIn Firefox: Gecko 95",
        "In Chromium: V8 150\nIn Firefox: Gecko 145",
    ]


def test_an_error_with_no_line_joins_the_same_words_with_one():
    [row] = rows_of(made_result([on("popup", "Error: no")], [on("popup", "Uncaught Error: no", "p.js", 4)]).runs)
    assert (row.note.location, row.browser_titles) == ("p.js:4", "Chromium and Firefox")


def test_a_browser_in_which_the_error_is_in_doubt_is_not_said_to_fail():
    error = on("popup", V8, "p.js", 2)
    [row] = rows_of(made_result([replace(error, doubt="Try it by hand.")], [error]).runs)
    assert (row.kind, row.browser_titles) == ("error", "Firefox") and "In Chromium (unjudged): " in row.text


def test_a_script_that_several_pages_share_is_one_row_that_names_them():
    [row] = rows_of(made_result([on(name, V8, "shared.js", 2) for name in ("popup", "options")]).runs)
    assert row.text == f"[popup] shared.js:2: {V8}\nAlso in [options] shared.js:2."


def test_a_worker_that_fails_with_no_file_named_keeps_the_browsers_hint():
    failed = Note("Service worker registration failed. Status code: 3", realm="background", file="bg.js")
    hint = Note("An unknown error occurred when fetching the script.", realm="background")
    [row] = rows_of(made_result([failed], warnings=([hint], [])).runs)
    assert row.text == f"{failed.text}\nAlso reported: {hint.message}"


def test_a_finding_is_shown_step_by_step_once():
    short, long = ("preview-open popup",), ("preview-suspend", "preview-open popup")
    traces = {lines: tuple(map(StepSeen, lines)) for lines in (long, short)}
    errors = [on("popup", V8, "p.js", 2, steps=long)], [on("popup", SPIDERMONKEY, "p.js", 2, steps=short)]
    [timeline] = page_of(made_result(*errors, finding_traces=traces)).find_class("timeline")
    assert [label.text_content().strip() for label in timeline.iter("label")] == list(short)


def test_an_error_after_a_blocked_request_keeps_its_words_in_the_row_of_the_requests():
    names = ("popup", "options", "newtab")
    failed = [on(name, "Failed to fetch", f"{name}.js", 1, doubt=BLOCKED.format(name)) for name in names]
    errors = [*failed, on("options", V8, "options.js", 9, doubt=BLOCKED.format("options"))]
    remote = on("newtab", remote_script_notice("https://cdn.test/chart.js"))
    [row] = rows_of(made_result(errors, errors, ([remote], [remote])).runs)
    assert row.also == (
        "Requests also failed in [options] options.js:1; [newtab] newtab.js:1.",
        f"Also after a request with no answer: [options] options.js:9: {V8}",
        "Also unanswered: https://api.test/options, https://api.test/newtab, https://cdn.test/chart.js.",
    )


@pytest.mark.browser
def test_in_real_browsers_a_missing_script_and_the_requests_that_are_blocked_are_one_row_each(tmp_path):
    asks = "fetch('https://api.test/a');\nfetch('https://api.test/b').catch((error) => console.error(error.message));"
    options, module = {"options_page": "options.html"}, '<p>Hi</p><script type="module" src="popup.js"></script>'
    tagged, inline = page("gone.js"), "<!doctype html><p>Hi</p><script>1</script>"
    worker = {"background": {"service_worker": "background.js", "type": "module"}}
    extensions = {
        "tag": {"popup": "", "files": {"popup.html": tagged, "options.html": tagged}, **options},
        "manifest": {"manifest": {"background": {"service_worker": "gone.js"}}},
        "import-scripts": {"background": "importScripts('gone.js');"},
        "import": {"background": "import './gone.js';", "manifest": worker},
        "page-import": {"popup": "import './gone.js';", "files": {"popup.html": module}},
        "late-import": {"popup": "await import('./gone.js');", "files": {"popup.html": module}},
        "inline": {"popup": "", "files": {"popup.html": inline}},
        "remote": {"popup": "new Chart();", "files": {"popup.html": page("popup.js", REMOTE)}},
        "remote-import": {"popup": "import 'https://cdn.test/chart.js';", "files": {"popup.html": module}},
        "remote-worker": {"background": "importScripts('https://cdn.test/chart.js');"},
        "eval": {"popup": "eval('1');"},
        "offline": {"background": asks, "popup": asks, "files": {"options.html": page("popup.js")}, **options},
    }
    for name, parts in extensions.items():
        write_extension(tmp_path / name, **parts)
    ran = run("verify", *extensions, cwd=tmp_path)
    rows = [words[:2] for line in ran.out.split("\n") if line[:3].strip() and len(words := line.split()) > 2]
    rows = [row for row in rows if row[1] in ("error", "unjudged", "warning")]
    assert rows == [["both", "error"]] * 11 + [["both", "unjudged"]], ran.out
    assert ran.out.count(": gone.js did not load.") == 5 and "Also in [options] options.html:5." in ran.out
    advised = [ran.out.count(ADVICE[name].text[:40]) for name in ("inline script", "remote script", "eval")]
    assert advised == [1, 3, 1] and "FAIL, 1 error" in ran.out.partition("\ninline")[2].partition("\nremote")[0]
    assert "popup.html:4: https://cdn.test/chart.js did not load." in ran.out and "Chart is not defined" in ran.out
    assert all(f"[{name}]" in ran.out.partition("unjudged")[2] for name in ("background", "popup", "options"))
