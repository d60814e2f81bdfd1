"""A browser, a driver, the bundler or the preview's process, killed at each rung."""

import pytest

from tests.faults.trial import PLANTED, guilty, innocent, places
from tests.support import ENGINES, write_extension

RUNGS = ("build", "install", "errors", "eyes", "hands", "handoff")


def lanes_by_name(ran):
    return {row["path"]: row["engines"] for row in ran.json["extensions"]}


@pytest.mark.parametrize("victim", ["browser", "driver"])
def test_a_kill_at_any_rung_changes_no_verdict(trial, victim):
    trial.sabotage(f"{victim} at launch")
    for rung in RUNGS:
        guilty(trial.folder / rung, description=f"{victim} at {rung}")
    innocent(trial.folder / "innocent")
    ran = trial.run("verify", *RUNGS, "innocent", "--json")
    results = lanes_by_name(ran)
    for engine in ENGINES:
        assert {rung: places(results[rung][engine]) for rung in RUNGS} == dict.fromkeys(RUNGS, PLANTED), ran
        assert results["innocent"][engine]["verdict"] == "PASS", ran
    assert set(trial.kills) == {f"{engine}: {victim} at {rung}" for engine in ENGINES for rung in ("launch", *RUNGS)}


def test_an_extension_whose_process_crashes_fails_alone(trial):
    trial.sabotage()
    write_extension(
        trial.folder / "once", "setTimeout(() => {\n  null.boom;\n}, 1000);", description="extension-process at errors"
    )
    write_extension(
        trial.folder / "always", "setTimeout(() => {}, 1000);", description="always extension-process at errors"
    )
    innocent(trial.folder / "innocent")
    results = lanes_by_name(trial.run("verify", "once", "always", "innocent", "--json"))
    for engine in ENGINES:
        assert f"{engine}: extension-process at errors" in trial.kills
        assert places(results["once"][engine]) == {("background.js", 2)}, results["once"]
        assert results["always"][engine]["verdict"] == "FAIL"
        assert "brought the browser down twice" in results["always"][engine]["errors"][0]["message"]
        assert results["innocent"][engine]["verdict"] == "PASS"


def test_a_killed_bundler_changes_no_verdict(trial):
    trial.sabotage("node at build")
    orders = {rung: f"{'esbuild' if index % 2 else 'node'} at {rung}" for index, rung in enumerate(RUNGS[1:])}
    for rung, order in orders.items():
        source = {"worker.ts": "chrome.storage.local.set({ran: true as boolean});"}
        worker = {"background": {"service_worker": "worker.ts"}}
        write_extension(trial.folder / rung, popup="", files=source, manifest=worker, description=order)
    ran = trial.run("verify", *orders, "--engine", "chromium", "--json")
    for lanes in lanes_by_name(ran).values():
        assert (lanes["chromium"]["verdict"], lanes["chromium"]["storage"]["local"]) == ("PASS", {"ran": True}), ran
    assert set(trial.kills) == {f"chromium: {order}" for order in ("node at build", *orders.values())}


def test_a_popup_that_is_slow_to_come_is_not_taken_for_one_switched_off(trial):
    trial.sabotage()
    ran = trial.run("verify", guilty(trial.folder / "x", description="slow button"), "--engine", "chromium", "--json")
    lane = ran.lanes["chromium"]
    assert (lane["verdict"], places(lane), lane["warnings"]) == ("FAIL", PLANTED, [])
    assert not any(error.get("doubt") for error in lane["errors"])
    assert trial.kills == ["chromium: slow button"]


@pytest.mark.parametrize(
    ("rung", "engine"),
    [
        ("build", "chromium"),
        ("install", "firefox"),
        ("errors", "chromium"),
        ("eyes", "chromium"),
        ("hands", "both"),
        ("handoff", "chromium"),
    ],
)
def test_a_preview_killed_at_any_rung_gives_no_verdict_and_leaves_nothing(trial, rung, engine):
    trial.sabotage("daemon at build")
    compiled = (
        {"files": {"a.ts": ""}, "manifest": {"background": {"service_worker": "a.ts"}}} if rung == "build" else {}
    )
    folder = innocent(trial.folder / "x", description=f"daemon at {rung}", **compiled)
    ran = trial.run("-C", folder, "preview-verify", "--engine", engine, "--json")
    assert (ran.code, ran.json["error"]["code"]) == (3, "preview-died")
    assert trial.kills[0].endswith(f"daemon at {rung}")
