"""The bundler or the preview's process killed at each rung, and a browser that is slow to answer."""

import pytest

from tests.faults.runner import EXPECTED_ERRORS, Runner, engines_by_path, faulty_extension, healthy_extension, places
from tests.support import write_extension

pytestmark = pytest.mark.browser

BUNDLER_KILLS = ["node at install", "esbuild at errors", "node at eyes", "esbuild at hands", "node at handoff"]


@pytest.fixture(scope="module")
def in_chromium(tmp_path_factory):
    """Each extension's result, and the faults that were injected."""
    runner = Runner(tmp_path_factory.mktemp("bundler"))
    runner.inject_faults("node at build")
    source = {"worker.ts": "chrome.storage.local.set({ran: true as boolean});"}
    worker = {"background": {"service_worker": "worker.ts"}}
    for fault in BUNDLER_KILLS:
        write_extension(runner.folder / fault, popup="", files=source, manifest=worker, description=fault)
    faulty_extension(runner.folder / "slow", description="slow button")
    ran = runner.run("verify", *BUNDLER_KILLS, "slow", "--engine", "chromium", "--json")
    yield {name: engines["chromium"] for name, engines in engines_by_path(ran).items()}, runner.kills
    runner.close()


def test_a_killed_bundler_changes_no_verdict(in_chromium):
    results, kills = in_chromium
    for result in map(results.get, BUNDLER_KILLS):
        assert (result["verdict"], result["storage"]["local"]) == ("PASS", {"ran": True}), result
    assert {f"chromium: {fault}" for fault in ("node at build", *BUNDLER_KILLS)} <= set(kills)


def test_a_popup_that_is_slow_to_come_is_not_taken_for_one_switched_off(in_chromium):
    results, kills = in_chromium
    result = results["slow"]
    assert (result["verdict"], places(result), result["warnings"]) == ("FAIL", EXPECTED_ERRORS, [])
    assert not any(error.get("doubt") for error in result["errors"])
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
def test_a_preview_killed_at_any_rung_gives_no_verdict_and_leaves_nothing(runner, rung, engine):
    runner.inject_faults("daemon at build")
    compiled = (
        {"files": {"a.ts": ""}, "manifest": {"background": {"service_worker": "a.ts"}}} if rung == "build" else {}
    )
    folder = healthy_extension(runner.folder / "x", description=f"daemon at {rung}", **compiled)
    ran = runner.run("-C", folder, "preview-verify", "--engine", engine, "--json")
    assert (ran.code, ran.json["error"]["code"]) == (3, "preview-died")
    assert runner.kills[0].endswith(f"daemon at {rung}")
