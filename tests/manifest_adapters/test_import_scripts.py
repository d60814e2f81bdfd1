"""What is generated for importScripts. The folders in import_cases/ are for comparing how it behaves in browsers."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest

from manifest_adapters.adapt import adapt
from manifest_adapters.firefox.imports.declarations import declarations_in
from manifest_adapters.firefox.imports.syntax import Script

CASES = sorted(path.parent for path in (Path(__file__).parent / "import_cases").glob("*/manifest.json"))


def with_worker(code, files=None, **background):
    manifest = {"manifest_version": 3, "name": "n", "background": {"service_worker": "bg/w.js", **background}}
    sources = {"manifest.json": json.dumps(manifest), "bg/w.js": code, **(files or {})}
    return adapt({path: text.encode() for path, text in sources.items()}, "firefox")


def generated(result):
    return [path for path in result.files if "import" in path]


def reports(result):
    return [(each.effect, each.message) for each in result.adaptations if each.rule == "import-scripts"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_copies_parse_keep_their_lines_and_load_before_the_untouched_worker(case):
    source = {path.relative_to(case).as_posix(): path.read_bytes() for path in case.rglob("*") if path.is_file()}
    result = adapt(source, "firefox")
    *ahead, worker = result.manifest["background"]["scripts"]
    assert worker == json.loads(source["manifest.json"])["background"]["service_worker"]
    assert result.files.keys() == {"manifest.json", *map(unquote, ahead)}
    assert result.files.keys() & source.keys() == {"manifest.json"}
    assert {effect for effect, _ in reports(result)} == {"same"}
    for copy, original in result.origins.items():
        assert not Script(result.files[copy]).root.has_error
        assert result.files[copy].count(b"\n") == source[original].count(b"\n") + 2


@pytest.mark.parametrize(
    "code",
    [
        "importScripts('a.js')",
        "try { if (x) self.importScripts(/* c */ `./a.js?v=1`) } catch {}",
        "function later() { globalThis['importScripts']('/bg/' + '\\x61.js') }",
        "importScripts(chrome.runtime.getURL('bg/a.js'))",
        "importScripts?.(...['../../bg/%61.js'])",
        "if (self.importScripts) importScripts(x ? 'a.js' : 'a.js')",
    ],
)
def test_finds_literal_calls(code):
    result = with_worker(code, {"bg/a.js": "", "a.js": ""})
    assert list(result.origins.values()) == ["bg/a.js"]
    assert [effect for effect, _ in reports(result)] == ["same"]


@pytest.mark.parametrize(
    "code",
    [
        "importScripts(name)",
        "importScripts(`${name}.js`)",
        "importScripts('a' + suffix)",
        "importScripts(...list)",
        "list.forEach(importScripts)",
        "importScripts.apply(self, list)",
        "const { importScripts: load } = self",
    ],
)
def test_a_computed_url_is_a_reduction_with_its_place(code):
    ((effect, message),) = reports(with_worker(f"\n{code}"))
    assert effect == "reduced"
    assert "bg/w.js:2" in message


@pytest.mark.parametrize("code", ["// importScripts('a.js')", "'importScripts(\"a.js\")'", "typeof importScripts"])
def test_a_mere_mention_adds_nothing(code):
    assert generated(with_worker(code, {"bg/a.js": ""})) == []


def test_a_module_worker_gets_no_import_scripts():
    assert generated(with_worker("importScripts('a.js')", {"bg/a.js": ""}, type="module")) == []


def test_nested_imports_are_relative_to_the_worker_and_may_form_a_cycle():
    files = {"bg/lib/a.js": "importScripts('b.js')", "bg/b.js": "importScripts('lib/a.js')", "bg/lib/b.js": ""}
    assert list(with_worker("importScripts('lib/a.js')", files).origins.values()) == ["bg/lib/a.js", "bg/b.js"]


def test_missing_and_remote_files_are_named_and_not_registered():
    result = with_worker("importScripts('gone.js', 'https://a.test/bg/a.js')", {"bg/a.js": ""})
    assert result.origins == {}
    assert "gone.js and https://a.test/bg/a.js" in reports(result)[0][1]


@pytest.mark.parametrize(("code", "words"), [("var a = ;", "syntax error"), ("const top = 1", "gives top")])
def test_a_copy_that_may_not_be_faithful_is_a_reduction(code, words):
    effect, message = reports(with_worker("importScripts('a.js')", {"bg/a.js": code}))[-1]
    assert effect == "reduced"
    assert words in message


def test_a_name_is_declared_once_however_many_files_declare_it():
    files = {"bg/a.js": "const one = 1, mine = 1", "bg/b.js": "class one {}; let two"}
    result = with_worker("let mine; importScripts('a.js', 'b.js')", files)
    declared = [declarations_in(Script(result.files[copy])).lexical_names for copy in result.origins]
    assert declared == [{"one"}, {"two"}]


def test_a_file_name_stays_text():
    name = 'a"});alert(1)\u2028 é.js'
    result = with_worker(f"importScripts({json.dumps(name)})", {f"bg/{name}": ""})
    (copy,) = result.origins
    script = Script(result.files[copy])
    assert not script.root.has_error
    assert script.find('((identifier) @found (#eq? @found "alert"))') == []


def test_the_generated_folder_avoids_the_authors():
    result = with_worker("importScripts('a.js')", {"bg/a.js": "", "Firefox-Imports/worker.js": ""})
    assert list(result.origins) == ["firefox-imports-2/files/bg/a.js"]


def test_deeply_nested_code_does_not_overflow_the_stack():
    code = "{" * 3000 + "var deep" + "}" * 3000
    result = with_worker("importScripts('a.js'," + "(" * 3000 + "x" + ")" * 3000 + ")", {"bg/a.js": code})
    assert b'"vars": ["deep"]' in result.files["firefox-imports/files/bg/a.js"]
