import json

import pytest

from orchestrator.lint.run import lint_extension
from tests.support import ENGINES, ROOT, page, write_extension

REMOTE = "https://example.com/a.js"


def brief(findings):
    return [(found.rule, found.level) for found in findings]


@pytest.mark.parametrize(
    ("manifest", "rule", "level"),
    [
        ({"version": 1}, "invalid-manifest", "error"),
        ({"default_locale": "en"}, "invalid-manifest", "error"),
        ({"permisions": []}, "ignored-in-manifest", "warning"),
        ({"permissions": ["tab"]}, "ignored-in-manifest", "warning"),
        ({"permissions": ["https://example.com/*"]}, "ignored-in-manifest", "warning"),
        ({"host_permissions": ["example.com"]}, "ignored-in-manifest", "warning"),
        ({"browser_action": {}}, "ignored-in-manifest", "warning"),
        ({"manifest_version": 2}, "manifest-v2", "error"),
        ({"icons": {"16": "gone.png"}}, "missing-file", "error"),
        ({"background": {"service_worker": "../outside.js"}}, "missing-file", "error"),
        (
            {"web_accessible_resources": [{"resources": ["gone.png"], "matches": ["<all_urls>"]}]},
            "missing-file",
            "warning",
        ),
        ({"description": "a" * 133}, "store-text-length", "warning"),
        ({"name": "a" * 46}, "store-text-length", "warning"),
        ({"version": "1.02"}, "store-version", "warning"),
        ({"version": "1.65536"}, "store-version", "warning"),
        ({"version": "0.0"}, "store-version", "warning"),
        ({"browser_specific_settings": {"gecko": {"update_url": REMOTE}}}, "store-update-url", "warning"),
    ],
)
def test_a_fault_of_the_manifest_has_its_rule_and_line(lint, manifest, rule, level):
    [found] = lint(manifest=manifest)
    assert (found.rule, found.level, found.file) == (rule, level, "manifest.json")
    assert found.line > 1


def test_values_at_the_stores_limits_pass(lint):
    assert lint(name="é" * 45, description="é" * 132, version="0.65535") == []


def test_a_localised_text_is_measured(lint):
    files = {"_locales/en/messages.json": json.dumps({"about": {"message": "a" * 140}})}
    [found] = lint(files=files, default_locale="en", description="__MSG_about__")
    assert "140 characters" in found.message


def test_a_prefixed_key_counts_for_its_browser_alone(lint):
    assert [found.engines for found in lint(manifest={"firefox:version": 1})] == [("firefox",)]


def test_an_unreadable_manifest_is_the_one_finding(lint):
    [found] = lint(files={"manifest.json": '{\n  "name": "a",\n}', "a.js": "chrome.tts.speak()"})
    assert (found.rule, found.line, found.column, found.engines) == ("invalid-manifest", 2, 14, ENGINES)


def test_a_page_names_missing_files(lint):
    body = '<img src="Logo.png"><img src="/_favicon/?a"><img src="{{icon}}"><a href="#top"></a><a href="//example.com">'
    image, script = lint(popup="", files={"popup.html": page("gone.js", body), "logo.png": ""})
    assert (image.level, image.line, image.column) == ("warning", 4, 11)
    assert "logo.png does" in image.message
    assert (script.level, script.file, script.line) == ("error", "popup.html", 5)


def test_what_the_build_would_make_is_not_missing(tmp_path):
    files = {
        "popup.html": page(
            "popup.js", '<link rel="stylesheet" href="a.css"><script src="node_modules/a/b.js"></script>'
        )
    }
    files |= {"popup.tsx": "", "a.scss": "", "../public/icon.png": "", "../public/a.js": "chrome.tts.speak()"}
    write_extension(tmp_path / "src", files=files, action={"default_popup": "popup.html"}, icons={"16": "icon.png"})
    assert [(found.file, found.rule) for found in lint_extension(tmp_path, ["firefox"])] == [
        ("public/a.js", "unsupported-api"),
        ("src/manifest.json", "store-data-collection"),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.html": page(REMOTE)},
        {"a.js": f"importScripts('b.js', '{REMOTE}')"},
        {"a.ts": f"import a from '{REMOTE}'"},
        {"a.js": f"import(`{REMOTE}`)"},
    ],
)
def test_remote_code(lint, files):
    assert brief(lint(files=files)) == [("store-remote-code", "warning")]


def test_remote_data_and_sandboxed_pages_are_not_remote_code(lint):
    files = {"a.html": page(REMOTE), "a.js": f"fetch('{REMOTE}'); // import('{REMOTE}')"}
    assert lint(files=files, sandbox={"pages": ["a.html"]}) == []


def test_declared_data_collection_needs_no_note(tmp_path):
    gecko = {"data_collection_permissions": {"required": ["none"]}}
    assert lint_extension(write_extension(tmp_path, browser_specific_settings={"gecko": gecko}), ENGINES) == []


@pytest.mark.parametrize(
    "starter",
    [path for path in sorted((ROOT / "fixtures" / "templates").iterdir()) if path.is_dir()],
    ids=lambda path: path.name,
)
def test_no_starter_has_an_error(starter):
    assert [found for found in lint_extension(starter, ENGINES) if found.level == "error"] == []
