"""The bundler or the preview's process killed at each rung, and a browser that is slow to answer."""

import pytest

from tests.faults.trial import PLANTED, Trial, guilty, innocent, lanes_by_name, places
from tests.support import write_extension

BUNDLER_KILLS = ["node at install", "esbuild at errors", "node at eyes", "esbuild at hands", "node at handoff"]


@pytest.fixture(scope="module")
def in_chromium(tmp_path_factory):
    """Each extension's result, and the sabotage that was carried out."""
    trial = Trial(tmp_path_factory.mktemp("bundler"))
    trial.sabotage("node at build")
    source = {"worker.ts": "chrome.storage.local.set({ran: true as boolean});"}
    worker = {"background": {"service_worker": "worker.ts"}}
    for order in BUNDLER_KILLS:
        write_extension(trial.folder / order, popup="", files=source, manifest=worker, description=order)
    guilty(trial.folder / "slow", description="slow button")
    ran = trial.run("verify", *BUNDLER_KILLS, "slow", "--engine", "chromium", "--json")
    yield {name: lanes["chromium"] for name, lanes in lanes_by_name(ran).items()}, trial.kills
    trial.close()


def test_a_killed_bundler_changes_no_verdict(in_chromium):
    results, kills = in_chromium
    for lane in map(results.get, BUNDLER_KILLS):
        assert (lane["verdict"], lane["storage"]["local"]) == ("PASS", {"ran": True}), lane
    assert {f"chromium: {order}" for order in ("node at build", *BUNDLER_KILLS)} <= set(kills)


def test_a_popup_that_is_slow_to_come_is_not_taken_for_one_switched_off(in_chromium):
    results, kills = in_chromium
    lane = results["slow"]
    assert (lane["verdict"], places(lane), lane["warnings"]) == ("FAIL", PLANTED, [])
    assert not any(error.get("doubt") for error in lane["errors"])
    assert kills.count("chromium: slow button") == 1


@pytest.mark.parametrize(
    ("rung", "engine"),
    [
        ("build", "chromium"),
        ("install", "chromium"),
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
