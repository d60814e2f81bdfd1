import pytest

from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.notes import Note
from orchestrator.verify.checks.lost_setting import CHECK
from tests.checks.options_page import Extension, box, control, experiments, found, number

OPEN = "preview-open options"


class Healthy(Extension):
    controls = (
        box("dark"),
        box("sound", True),
        number("delay", "5"),
        control("greeting", "text", value="Hello"),
        control("size", "select", value="small", choices=("large",)),
    )


class NeverLoads(Healthy):
    def load(self):
        pass


def dropping(name, falsy):
    class Drops(Healthy):
        def load(self):
            super().load()
            self.shown[name] = self.defaults[name] if self.shown[name] == falsy else self.shown[name]

    return Drops


class Wipes(Healthy):
    def change(self, name, value):
        self.saved.clear()
        super().change(name, value)


class ForTheSession(Healthy):
    area = "session"


class InMemory(Extension):
    controls = (box("dark"),)

    def start(self):
        self.kept = {}

    def load(self):
        self.send()
        self.shown |= self.kept

    def change(self, name, value):
        self.send()
        self.kept[name] = value


class DefaultsAtStart(Healthy):
    def start(self):
        self.store(**self.defaults)


class SavedByAButton(Extension):
    controls = (box("advanced"), box("like"), control("save", "button"))

    def change(self, name, value):
        pass

    def on_save(self):
        self.store(likesColor=self.shown["like"], version=True)

    def load(self):
        self.shown["like"] = self.saved.get("likesColor", False)


class SavedByAButtonAndNotLoaded(SavedByAButton):
    def load(self):
        pass


class EditsRows(Extension):
    controls = (number("limit1", "5"), number("limit2", "7"))

    def start(self):
        self.saved.setdefault("rows", [{"limit": 5}, {"limit": 7}])

    def change(self, name, value):
        self.saved["rows"][int(name[-1]) - 1]["limit"] = int(value)
        self.store()

    def load(self):
        self.shown |= {f"limit{at}": str(row["limit"]) for at, row in enumerate(self.saved["rows"], 1)}


class NeverLoadsItsRows(EditsRows):
    def load(self):
        pass


class SortsItsRows(Extension):
    """A row that has been ticked is shown last, so the first box is off again."""

    controls = (box("done1", label="Done"), box("done2", True, label="Done"), box("done3", label="Done"))

    def start(self):
        self.saved.setdefault("rows", [{"done": False}, {"done": True}, {"done": False}])

    def change(self, name, value):
        self.saved["rows"][int(name[-1]) - 1]["done"] = value
        self.store()

    def load(self):
        if self.saved["rows"] != [{"done": False}, {"done": True}, {"done": False}]:
            in_order = sorted(row["done"] for row in self.saved["rows"])
            self.shown |= {f"done{at}": done for at, done in enumerate(in_order, 1)}


def throwing_as_it_opens(realm):
    class Throws(NeverLoads):
        def load(self):
            self.send()
            self.errors = (Note("Error: no title", realm=realm, file="a.js", line=1),)

    return Throws


@pytest.mark.parametrize(
    ("kind", "lines", "advice"),
    [
        (NeverLoadsItsRows, ["preview-type #limit1 6", OPEN, "expect-value #limit1 6"], "storage.local.rows.0.limit"),
        (throwing_as_it_opens("background"), ["preview-click #dark", OPEN, "expect-checked #dark"], "local.dark"),
        (NeverLoads, ["preview-click #dark", OPEN, "expect-checked #dark"], "storage.local.dark"),
        (dropping("sound", False), ["preview-click #sound", OPEN, "expect-checked #sound --absent"], "`??`"),
        (dropping("delay", "0"), ["preview-type #delay 0", OPEN, "expect-value #delay 0"], "`??`"),
        (dropping("greeting", ""), ["preview-type #greeting ''", OPEN, "expect-value #greeting ''"], "`??`"),
        (Wipes, ["preview-click #dark", "preview-type #delay 6", OPEN, "expect-checked #dark"], 'Saving "delay"'),
        (ForTheSession, ["preview-click #dark", "preview-restart", OPEN, "expect-checked #dark"], "a restart empties"),
        (DefaultsAtStart, ["preview-click #dark", "preview-restart", OPEN, "expect-checked #dark"], "Start-up code"),
        (
            InMemory,
            ["preview-click #dark", OPEN, "preview-wait 3", "preview-restart", OPEN, "expect-checked #dark"],
            "never stored",
        ),
        (
            SavedByAButtonAndNotLoaded,
            ["preview-click #like", "preview-click #save", OPEN, "expect-checked #like"],
            "likesColor",
        ),
    ],
)
def test_a_lost_choice_is_one_finding_with_its_fewest_steps(kind, lines, advice):
    ((note, printed),) = found(CHECK, kind)
    assert (note.kind, printed) == ("lost-setting", [OPEN, *lines])
    assert advice in note.explanation


def test_the_message_has_both_values():
    ((note, _),) = found(CHECK, dropping("delay", "0"))
    assert '"delay" in options.html was left "0", but is "5" once the page is reopened' in note.message


class NoSettings(NeverLoads):
    controls = (control("q", "search"), control("query", "text"), control("pw", "password"), control("apiKey", "text"))


class AddsToAList(Extension):
    controls = (control("site", "text"),)

    def change(self, name, value):
        self.store(sites=[*self.saved.get("sites", []), value])


class Clamps(Extension):
    controls = (number("delay", "5"),)

    def load(self):
        self.shown["delay"] = "2" if self.saved else "5"


class Rejects(Healthy):
    def change(self, name, value):
        self.store(**{name: value if isinstance(value, bool) else self.defaults[name]})


class CountsClicks(Extension):
    controls = (box("details"), control("sort", "select", value="name", choices=("date",)))

    def change(self, name, value):
        self.send()
        self.store(clicks=self.saved.get("clicks", 0) + 1, at=1_800_000_000_000)


class SelectsAll(Extension):
    controls = (box("one"), box("two"), box("every"))

    def change(self, name, value):
        self.shown |= {"one": value, "two": value} if name == "every" else {}
        self.store(one=self.shown["one"], two=self.shown["two"])


class ShowsItBesideTheField(Extension):
    controls = (control("nickname", "text"),)

    def load(self):
        self.text = f"You are {self.saved.get('nickname')}"


class PausesForNow(ForTheSession):
    controls = (box("off", label="Pause blocking"),)


class HasProfiles(Extension):
    """A choice belongs to the profile, which the page does not remember."""

    controls = (box("second"), box("dark"))

    def change(self, name, value):
        if name == "dark":
            self.store(**{"darkOfSecond" if self.shown["second"] else "dark": value})


class SwitchesItsLogOff(Extension):
    controls = (box("log"), box("dark"))

    def start(self):
        self.store(log=False)


@pytest.mark.parametrize(
    "kind",
    [
        Healthy,
        EditsRows,
        SortsItsRows,
        SwitchesItsLogOff,
        throwing_as_it_opens("surface"),
        SavedByAButton,
        NoSettings,
        AddsToAList,
        Clamps,
        Rejects,
        CountsClicks,
        SelectsAll,
        ShowsItBesideTheField,
        PausesForNow,
        HasProfiles,
    ],
)
def test_a_healthy_page_has_no_finding(kind):
    assert found(CHECK, kind) == []


def test_the_browser_is_restarted_only_where_that_can_matter():
    def restarts(kind):
        return any(task.action == Restart() for tasks in experiments(CHECK, kind) for task in tasks)

    assert (restarts(Healthy), restarts(ForTheSession)) == (False, True)
