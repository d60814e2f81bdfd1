"""A manifest, settings and a scenario as editors save them: the same as the clean file, or a sentence that says why not."""

import re
import unicodedata
import zipfile

import pytest

from orchestrator.build.builder import Builder
from orchestrator.commands.scenario_file import read_scenario
from orchestrator.errors import Refusal
from orchestrator.workspace.settings import load_settings
from tests.in_process import context_for
from tests.support import ENGINES, write_extension

CLEAN = {
    "manifest.json": '{\n  "manifest_version": 3,\n  // Réglages\n  "name": "Café",\n  "version": "1.0",\n  "background": {"service_worker": "js/a.js"}\n}\n',
    "orchestrator.toml": "# Réglages\nstrict = true\nignore_errors = [\n  \"café\",\n  '\\d+',\n]\n",
    "steps.txt": '# Réglages\npreview-open popup\npreview-type "#name" "Zoë Müller"\n',
}
READ = {
    "manifest.json": lambda folder: [Builder(folder, {}).build(engine, True).manifest for engine in ENGINES],
    "orchestrator.toml": lambda folder: load_settings(folder, {}),
    "steps.txt": lambda folder: [line.action for line in read_scenario(context_for(folder), "steps.txt").lines],
}
HARMLESS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom-and-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no-final-newline": str.rstrip,
    "blank-lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "spaces-and-tabs": lambda text: text.replace("\n", " \n\t"),
    "decomposed-accent-in-a-comment": lambda text: text.replace("Réglages", unicodedata.normalize("NFD", "Réglages")),
}


def read(folder, name, content):
    return READ[name](write_extension(folder, files={"js/a.js": "", **CLEAN, name: content}))


@pytest.mark.parametrize("kind", HARMLESS)
@pytest.mark.parametrize("name", CLEAN)
def test_it_reads_as_the_clean_file(tmp_path, name, kind):
    assert read(tmp_path, name, HARMLESS[kind](CLEAN[name])) == read(tmp_path, name, CLEAN[name])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((name, text.encode(encoding), "UTF-8") for name, text in CLEAN.items() for encoding in ("utf-16", "cp1252")),
        *((name, f"```\n{text}```\n", ":1:|line 1") for name, text in CLEAN.items()),
        ("manifest.json", CLEAN["manifest.json"].replace("}\n}", "},\n}"), "trailing comma"),
        ("manifest.json", CLEAN["manifest.json"].replace("js/a.js", "js\\a.js"), "backslash"),
        ("manifest.json", "", "empty"),
        ("orchestrator.toml", "strict =\N{NO-BREAK SPACE}true", r"line 1.*\\xa0"),
        ("orchestrator.toml", "engine = “firefox”", "line 1.*“firefox”"),
        ("orchestrator.toml", 'ignore_errors = ["\\d+"]', r"Unescaped '\\'"),
        ("orchestrator.toml", "open = " + "[" * 5000, "too deeply"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_the_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(Refusal) as refused:
        read(tmp_path, name, content)
    assert name in refused.value.sentence
    assert re.search(cause, refused.value.sentence)


def test_a_zip_made_on_windows_with_one_top_folder_reads_as_the_folder(tmp_path):
    text = CLEAN["manifest.json"]
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("Mon café\\manifest.json", HARMLESS["bom-and-crlf"](text))
        archive.writestr("Mon café\\js\\a.js", "")
    assert READ["manifest.json"](tmp_path / "x.zip") == read(tmp_path / "x", "manifest.json", text)
