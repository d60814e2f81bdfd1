import json

import pytest

from orchestrator.harness.actions.interacting import Press
from orchestrator.notes import Note
from orchestrator.verify.checks.round_trip import CHECK
from tests.checks.options_page import Extension, box, control, experiments, found

FIELDS = (box("dark"), box("sound", True), control("title", "text"), control("notes", "textarea"))
IMPORT = control("import", "file", events=("change",))


class Healthy(Extension):
    controls = (*FIELDS, control("export", "button", "Export settings"), IMPORT)

    def on_export(self):
        self.file = json.dumps(self.saved)

    def on_import(self):
        self.store(**json.loads(self.file))


class LeavesOut(Healthy):
    def on_export(self):
        self.file = json.dumps({name: value for name, value in self.saved.items() if name != "sound"})


class SplitsAtEquals(Healthy):
    def on_import(self):
        self.store(
            **{name: str(one).split("=")[0] if name == "title" else one for name, one in json.loads(self.file).items()}
        )


class KeepsOneLine(Healthy):
    def on_import(self):
        super().on_import()
        self.store(notes=self.saved.get("notes", "").split("\n")[0])


class RefusesItsFile(Healthy):
    def on_import(self):
        self.text = "That is no file of ours."


class FlattensItsList(Healthy):
    controls = (*Healthy.controls, control("site", "text"), control("add", "button"))

    def change(self, name, value):
        if name != "site":
            super().change(name, value)

    def on_add(self):
        self.store(rules=[{"site": self.shown["site"]}])

    def on_export(self):
        self.file = json.dumps(self.saved | {"rules": "[object Object]"})


ERROR = Note("Error: no title", realm="surface", file="options.js", line=1)


class AlsoThrowsAsItOpens(KeepsOneLine):
    def load(self):
        super().load()
        self.errors = (ERROR,)


class IsLockedAfterTheImport(KeepsOneLine):
    def on_import(self):
        super().on_import()
        self.controls = (IMPORT,)


class NeedsItsNoticeClosed(KeepsOneLine):
    """The import only fills the page, and a notice then covers Save."""

    controls = (*KeepsOneLine.controls, control("save", "button"))
    has_notice = False

    def change(self, name, value):
        pass

    def on_import(self):
        self.shown |= json.loads(self.file)
        self.shown["notes"], self.has_notice = self.shown["notes"].split("\n")[0], True

    def on_save(self):
        if not self.has_notice:
            self.store(**self.shown)

    def do(self, action):
        self.has_notice &= action != Press(("Escape",))
        super().do(action)


@pytest.mark.parametrize(
    ("kind", "words", "last_line"),
    [
        (AlsoThrowsAsItOpens, 'changes data: "notes"', "expect-value #notes"),
        (IsLockedAfterTheImport, 'changes data: "notes"', "expect-storage local notes"),
        (NeedsItsNoticeClosed, 'changes data: "notes"', "expect-value #notes"),
        (LeavesOut, 'loses data: "sound" in options.html was off, but is on', "expect-checked #sound --absent"),
        (SplitsAtEquals, 'changes data: "title"', "expect-value #title"),
        (KeepsOneLine, 'changes data: "notes"', "expect-value #notes"),
        (RefusesItsFile, 'loses data: "dark"', "expect-checked #dark"),
        (FlattensItsList, 'what was entered in "site"', "expect-storage local rules.0.site"),
    ],
)
def test_a_fault_is_one_finding(kind, words, last_line):
    ((note, lines),) = found(CHECK, kind)
    assert (note.kind, words in note.message, lines[-1].startswith(last_line)) == ("round-trip", True, True)


def test_the_steps_keep_a_setting_that_is_restored_and_upload_the_download():
    ((_, lines),) = found(CHECK, LeavesOut)
    assert lines[:-1] == [
        "preview-open options",
        "preview-click #dark",
        "preview-click #sound",
        "preview-click #export",
        "expect-download *",
        "preview-reset --keep-outputs",
        "preview-open options",
        "preview-upload #import --accept --download *",
        "preview-open options",
    ]


def exporting_only_notes(label):
    class ExportsOneList(Healthy):
        controls = (*FIELDS, control("export", "button", label), IMPORT)

        def on_export(self):
            self.file = json.dumps({"notes": self.saved.get("notes", "")})

    return ExportsOneList


class KeepsItsSecret(Healthy):
    controls = (*Healthy.controls, control("token", "text"))

    def on_export(self):
        self.file = json.dumps({name: value for name, value in self.saved.items() if name != "token"})


class StoresAnotherForm(Healthy):
    def on_import(self):
        self.store(**{f"{name}2": value for name, value in json.loads(self.file).items()})

    def load(self):
        self.shown |= {name.removesuffix("2"): value for name, value in self.saved.items()}


@pytest.mark.parametrize(
    "kind",
    [Healthy, exporting_only_notes("Export notes"), exporting_only_notes("Export"), KeepsItsSecret, StoresAnotherForm],
)
def test_a_healthy_export_is_tried_and_has_no_finding(kind):
    assert (len(experiments(CHECK, kind)), found(CHECK, kind)) == (1, [])


def test_an_import_that_throws_is_left_to_its_error():
    class Throws(RefusesItsFile):
        def on_import(self):
            self.errors = (ERROR,)

    assert found(CHECK, Throws) == []


def test_an_export_is_not_given_to_the_import_of_something_else():
    class Unrelated(Healthy):
        controls = (
            *FIELDS,
            control("export", "button", "Export history"),
            control("import", "file", "Import settings"),
        )

    assert experiments(CHECK, Unrelated) == []
