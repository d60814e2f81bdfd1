"""The suite in orchestrator.toml: what it may name, how flags combine with it, and that it never ships."""

import zipfile

import pytest

from orchestrator.agent.verdict import Judged, Outcome
from orchestrator.commands.scenario_file import read_scenarios
from orchestrator.errors import Refusal
from orchestrator.harness.network.rules import NetworkOptions, Route
from orchestrator.harness.network.site import Answer, Elsewhere, Site
from orchestrator.harness.visits import plan_visits
from orchestrator.workspace.access import Access
from orchestrator.workspace.suite_names import suite_stamps
from tests.in_process import context_for, run_in_process
from tests.support import write_extension

STEP = "expect-text ready\n"
ROUTE = '[[routes]]\nurl = "https://api.test/*"\n'


def workspace(folder, settings, files=(), **parts):
    named = {"e2e/a.txt": STEP, "e2e/b.txt": STEP, "e2e/page.html": "<p>Page", "e2e/items.json": "[]", **dict(files)}
    return write_extension(folder, files={**named, "orchestrator.toml": settings}, **parts)


def site_of(folder, **flags):
    return Site(NetworkOptions(**flags).read(folder))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('scenario = ["e2e/*.txt"]', "did you mean scenarios"),
        ('scenarios = ["e2e/*.text"]', "scenarios in orchestrator.toml names e2e/*.text, which matches no file"),
        ('scenarios = ["e2e/a.txt", "gone.txt"]', "gone.txt, which matches no file"),
        ('scenarios = ["e2e"]', 'write "e2e/*"'),
        ("scenarios = [1]", "must name a file in quotes"),
        ('scenarios = ["e2e/*.html"]', "e2e/page.html:1"),
        ('har = ["sites/*.har"]', "matches no file"),
        ('baseline = "known.json"', "--update-baseline writes one"),
        ('baseline = ["known.json"]', "must name a file in quotes"),
        ('pages = ["e2e/page.html"]', "must be a table"),
        ('[pages]\nwiki.test = "e2e/page.html"', "takes an address in quotes"),
        ('[pages]\n"e2e/page.html" = "https://wiki.test/*"', "which is not a file"),
        ('[pages]\n"file:///*" = "e2e/page.html"', "an http or https address"),
        ('[pages]\n"https://a.test/*" = "e2e/page.html"\nscenarios = ["e2e/*.txt"]', "move it above the first heading"),
        ('[routes]\nurl = "https://api.test/*"', "two brackets"),
        ('[[routes]]\nbody = "x"', "needs the address"),
        (f"{ROUTE}staus = 500", "number 1 in orchestrator.toml cannot set 'staus': did you mean status?"),
        (f"{ROUTE}strict = true", "move it above the first heading"),
        (f'{ROUTE}status = "500"', "must be a number"),
        (f"{ROUTE}status = 99", "from 200 to 599"),
        (f"{ROUTE}delay = nan", "from 0 to 600"),
        (f"{ROUTE}body = {{ n = 1 }}", "must be text in quotes"),
        (f'{ROUTE}body = "x"\nfile = "e2e/items.json"', "not both"),
        (f'{ROUTE}headers = {{ A = "b\\nC: d" }}', "on one line"),
        (f'{ROUTE}file = "gone.json"', "which is not a file"),
        (f'{ROUTE}[[routes]]\nurl = "https://api.test/items"', "number 2 in orchestrator.toml would never answer"),
        (f"{ROUTE}online = true", "cannot set 'online'"),
    ],
)
def test_a_fault_is_named_before_a_browser_starts(tmp_path, settings, words):
    ran = run_in_process("verify", cwd=workspace(tmp_path / "x", settings))
    assert ran.code == 2 and words in ran.err, ran.err


@pytest.mark.parametrize(
    "form",
    ['scenarios = ["{}"]', 'har = ["{}"]', 'baseline = "{}"', '[pages]\n"a.test/*" = "{}"', ROUTE + 'file = "{}"'],
)
@pytest.mark.parametrize("name", ["../outside.txt", "{top}/outside.txt", "link.txt", "linked/outside.txt", ".env"])
def test_it_names_nothing_outside_the_workspace_and_no_secret(tmp_path, form, name):
    (tmp_path / "outside.txt").write_text(STEP)
    folder = workspace(tmp_path / "x", form.format(name.format(top=tmp_path)), {".env": "KEY=1"})
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "linked").symlink_to(tmp_path)
    ran = run_in_process("verify", "--update-baseline" if "baseline" in form else "--no-strict", cwd=folder)
    assert ran.code == 2 and ran.err.startswith("bad-setting") and ("workspace" in ran.err or "secret" in ran.err)
    assert (tmp_path / "outside.txt").read_text() == STEP


def test_its_scenario_cannot_open_the_network(tmp_path):
    folder = workspace(tmp_path / "x", 'scenarios = ["e2e/a.txt"]', {"e2e/a.txt": "preview-navigate --online"})
    assert "Only the user may give --online" in run_in_process("verify", cwd=folder).err


def test_a_routes_address_is_no_pattern_for_files(tmp_path):
    folder = workspace(tmp_path / "x", 'scenarios = ["e2e/a.txt"]', {"e2e/a.txt": "preview-route * --abort"})
    assert read_scenarios(context_for(folder), None)[0].lines[0].action.url == "*"


def test_a_recording_plays_none_of_its_scenarios_on_the_real_site(tmp_path, monkeypatch):
    async def record_site(_url, _extension, scenarios, *_):
        raise Refusal("not-allowed", f"It would play {len(scenarios)}.")

    monkeypatch.setattr("orchestrator.sites.visiting.record_site", record_site)
    folder = workspace(tmp_path / "x", 'scenarios = ["e2e/*.txt"]')
    assert "It would play 0." in run_in_process("site", "record", "https://shop.test/", cwd=folder).err


def test_only_the_user_changes_its_baseline(tmp_path):
    access = Access(workspace(tmp_path / "x", 'baseline = "e2e/known.json"'), {})
    with pytest.raises(Refusal, match="the baseline decides"):
        access.writable("e2e/../e2e/known.json")
    assert access.writable("e2e/a.txt")


def test_scenarios_are_in_order_each_once_and_a_flag_replaces_them(tmp_path):
    settings = "scenarios = ['e2e/b.txt', '.\\e2e\\**\\*.txt', 'e2e/deep/[id].txt']"
    others = dict.fromkeys(["e2e/deep/[id].txt", "e2e/._a.txt", "e2e/node_modules/x/LICENSE.txt"], STEP)
    context = context_for(workspace(tmp_path / "x", settings, others))
    (tmp_path / "x/e2e/up").symlink_to(tmp_path)
    assert [one.name for one in read_scenarios(context, None)] == ["e2e/b.txt", "e2e/a.txt", "e2e/deep/[id].txt"]
    assert [(one.name, one.is_from_suite) for one in read_scenarios(context, ["e2e/a.txt"])] == [("e2e/a.txt", False)]


PAGES = """
[pages]
"https://shop.test/*" = "e2e/page.html"
"https://shop.test/*/cart/*" = "e2e/cart.html"
"""
OTHERS = {"e2e/cart.html": "<p>Cart", "own.html": "<p>Own", "a=b.html": "<p>", "e2e/cart_files/look.css": ""}


def shown(site, url, purpose="tab"):
    site.placeholder_urls.update([url] if purpose == "tab" else [])
    answer = site.answer_for(url, "GET", purpose)
    return answer.file.name if isinstance(answer, Answer) else answer


def test_the_closest_pattern_gives_the_page_and_a_flag_comes_first(tmp_path):
    folder, cart = workspace(tmp_path / "x", PAGES, OTHERS), "https://shop.test/de/cart/7"
    assert [shown(site_of(folder), url) for url in ("https://shop.test/a?b", cart)] == ["page.html", "cart.html"]
    added = site_of(folder, page=("https://shop.test/de/*=own.html", "https://b.test/?q=1=own.html"))
    assert [shown(added, url) for url in (cart, "https://shop.test/")] == ["own.html", "page.html"]
    assert shown(added, "https://b.test/?q=1") == "own.html"
    assert shown(site_of(folder, page=("a=b.html",)), cart) == "a=b.html"


def test_a_saved_page_loads_its_assets_and_answers_no_request_for_data(tmp_path):
    site = site_of(workspace(tmp_path / "x", PAGES, OTHERS))
    assert shown(site, "https://shop.test/de/cart/7") == "cart.html"
    assert shown(site, "https://shop.test/de/cart/cart_files/look.css", "part") == "look.css"
    assert shown(site, "https://shop.test/gone.png", "part") is Elsewhere.NOT_FOUND
    assert shown(site, "https://shop.test/items.json", "data") is Elsewhere.BLOCK
    assert shown(site, "https://other.test/cart_files/look.css", "part") is Elsewhere.BLOCK


def test_a_tests_route_comes_before_a_flags_and_that_before_the_suites(tmp_path):
    folder = workspace(tmp_path / "x", f'{ROUTE}method = "get"\nstatus = 404\nheaders = {{ Retry-After = 5 }}')
    assert site_of(folder).answer("https://api.test/a") == Route(
        "https://api.test/*", None, "GET", 404, (("Retry-After", "5"),)
    )
    site = site_of(folder, route=("https://api.test/a=e2e/items.json",))
    assert [site.answer(f"https://api.test/{path}").status for path in "ab"] == [200, 404]
    site.added_routes.append(Route("*", None, status=500))
    assert site.answer("https://api.test/a").status == 500
    site.network, site.added_routes = site.network.updated(NetworkOptions().without_suite(folder), forget=True), []
    assert site.answer("https://api.test/a").status == 404


@pytest.mark.parametrize(
    ("pattern", "matches", "main"),
    [
        ("https://t.test/*/issues/*", "https://t.test/*", "https://t.test/1/issues/1"),
        ("https://t.test/*", "https://t.test/wiki/*", "https://t.test/wiki/"),
        ("https://t.test/*/issues/*", "https://t.test/team/*", "https://t.test/team/issues/"),
        ("*.t.test/*", "*://*.t.test/*", "https://www.t.test/"),
        ("https://t.test/watch?v=7", "<all_urls>", "https://t.test/watch?v=7"),
        ("http://localhost:3000/*", "http://localhost/*", "http://localhost:3000/"),
        ("https://t.test/*", None, "https://t.test/"),
    ],
)
def test_a_saved_page_is_visited_where_the_content_script_runs(tmp_path, pattern, matches, main):
    site = site_of(workspace(tmp_path / "x", f'[pages]\n"{pattern}" = "e2e/page.html"'))
    manifest = {"content_scripts": [{"matches": [matches], "js": ["a.js"]}] if matches else []}
    visits = plan_visits(manifest, None, site.given_pages)
    assert (visits.main, set(visits.urls)) == (main, {main, "https://example.com/"})
    assert shown(site, main) == "page.html"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--page", "e2e/page.html", "--page", "own.html"], "give each as URL=FILE"),
        (["--page", "shop.test=own.html"], "write https://shop.test/*=cart.html"),
        (["--page", "ftp://shop.test/=own.html"], "an http or https address"),
        (["--page", "https://shop.test/="], "not a file"),
        (["--no-scenarios", "--scenario", "e2e/a.txt"], "already replaces"),
    ],
)
def test_a_wrong_flag_is_explained(tmp_path, flags, words):
    ran = run_in_process("verify", *flags, cwd=workspace(tmp_path / "x", "", OTHERS))
    assert ran.code == 2 and words in ran.err


def test_no_package_holds_its_files_though_nothing_has_run(tmp_path):
    settings = """
        [pages]
        "https://shop.test/*" = "saved/cart.html"
        [[routes]]
        url = "https://api.test/items.json"
        file = "items.json"
        [[routes]]
        url = "https://api.test/defaults"
        file = "defaults.json"
    """
    saved = {"saved/cart.html": '<img src="shot.png">', "saved/shot.png": "1", "saved/cart_files/site.js": "2"}
    script = "fetch('https://api.test/items.json'); fetch(chrome.runtime.getURL('defaults.json'));"
    files = {**saved, "items.json": "[3]", "defaults.json": "[4]", "orchestrator.toml": settings}
    folder = write_extension(tmp_path / "x", script, files=files)
    listed = run_in_process("download", "--list", cwd=folder).out
    assert "part of the test suite" in listed
    assert run_in_process("download", cwd=folder).code == 0
    zips = list(folder.rglob("*.zip"))
    assert len(zips) >= 2
    for path in zips:
        names = set(zipfile.ZipFile(path).namelist())
        assert "defaults.json" in names and names.isdisjoint([*saved, "items.json"]), (path, names)


def test_the_agents_verdict_says_when_it_has_changed_the_suite():
    before, after = {"e2e/a.txt": "1", "e2e/b.txt": "1", "a.js": "1"}, {"e2e/a.txt": "1", "a.js": "2"}
    outcome = Outcome.of(Judged("PASS", "verify", after), before, after, {"e2e/a.txt", "e2e/b.txt"})
    assert outcome.closing("") == "Verdict: PASS, from `verify`. The turn changed the test suite: e2e/b.txt."


def test_an_edit_to_one_of_its_files_is_noticed(tmp_path):
    folder = workspace(tmp_path / "x", 'scenarios = ["e2e/*.txt"]')
    before = suite_stamps(folder)
    (folder / "e2e/items.json").write_text("[1, 2]")
    assert suite_stamps(folder) == before
    (folder / "e2e/b.txt").write_text(STEP * 2)
    assert suite_stamps(folder) != before
