"""Small extensions whose `expected.json` holds what Chromium and Firefox ESR were measured to do with them."""

import json
import shutil

import pytest

from tests.support import CASES, ENGINES, ROOT, verify_each

EXPECTED = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(CASES.glob("*/expected.json"))}
NEED_STAND_INS = {
    "declarative-content",
    "import-scripts-after-setup",
    "notification-buttons",
    "offscreen-document",
    "side-panel-unguarded",
    "webrequest-extra-headers",
}
IMPORT_CASES = sorted((ROOT / "tests" / "manifest_adapters" / "import_cases").iterdir())


def verify_cases(*flags):
    esr = shutil.which("firefox-esr")
    return verify_each(
        [CASES / name for name in EXPECTED],
        "--open",
        "content,popup",
        *flags,
        **({"ORCHESTRATOR_FIREFOX": esr} if esr else {}),
    )


@pytest.fixture(scope="module")
def as_is():
    return verify_cases("--no-adapt")


@pytest.fixture(scope="module")
def adapted():
    return verify_cases()


def assert_result(lane, wanted, case):
    stored = {key: value for key, value in lane["storage"]["local"].items() if key not in case.get("volatile_keys", [])}
    assert stored == wanted["storage"]
    assert wanted.get("text", "") in lane["surfaces"].get(case["surface"], {}).get("text", "")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_untouched_it_does_what_was_measured(as_is, name, engine):
    case, lane = EXPECTED[name], as_is[name][engine]
    wanted = case["chromium" if engine == "chromium" else "firefox_as_is"]
    assert (lane["verdict"], lane["install"], lane["adaptations"]) == (wanted["verdict"], wanted["install"], [])
    if wanted["says"]:
        assert any(
            wanted["says"] in words for words in [lane["refusal"] or "", *(row["message"] for row in lane["errors"])]
        )
    if wanted["verdict"] == "PASS":
        assert_result(lane, wanted, case)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", EXPECTED)
def test_adapted_it_passes_only_with_the_right_result(adapted, name, engine):
    case, lane = EXPECTED[name], adapted[name][engine]
    if engine == "chromium":
        can_run = case["chromium"]["verdict"] == "PASS" or name == "scripts-only-background"
    else:
        can_run = case["adaptable"] or case["diverges"] or name in NEED_STAND_INS
    assert lane["verdict"] == ("PASS" if can_run else "FAIL"), lane["errors"]
    if can_run:
        own_way = (engine == "firefox" and case["diverges"]) or case["chromium"]["verdict"] == "FAIL"
        assert_result(lane, case["firefox_naive" if own_way else "chromium"], case)
    else:
        assert lane["refusal"] or lane["errors"]


def test_imported_scripts_give_one_result_in_both_engines():
    for name, lanes in verify_each(IMPORT_CASES, "--open", "popup").items():
        assert [lanes[engine]["verdict"] for engine in ENGINES] == ["PASS", "PASS"], name
        assert lanes["chromium"]["storage"]["local"]["done"] == lanes["firefox"]["storage"]["local"]["done"], name
