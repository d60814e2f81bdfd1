"""A route answers with only the CORS headers that it has, and a request that the browser then blocks is an error."""

import pytest

from engines.events import BACKGROUND, GUEST, Journal, Place, Problem
from engines.failed_requests import FailedRequest
from orchestrator.harness.cors_errors import with_cors_errors
from orchestrator.harness.network.cors import Answered, preflight_headers, route_headers
from orchestrator.harness.network.rules import Route
from orchestrator.harness.network.traffic import Request, Traffic
from tests.support import ENGINES, verify_each, write_extension

SETTINGS = """
[pages]
"https://shop.test/*" = "shop.html"

[[routes]]
url = "https://api.test/*"
body = "private"

[[routes]]
url = "https://public.test/*"
body = "public"
headers = { Access-Control-Allow-Origin = "*" }

[[routes]]
url = "https://open.test/*"
body = "open"
cors = true

[[routes]]
url = "https://strict.test/*"
body = "strict"
headers = { Access-Control-Allow-Origin = "*" }

[[routes]]
url = "https://strict.test/*"
method = "OPTIONS"
status = 204
headers = { Access-Control-Allow-Origin = "*", Access-Control-Allow-Headers = "Content-Type" }
"""
PERMITTED = {"host_permissions": ["https://api.test/*"]}
ON_THE_SHOP = {"matches": ["https://shop.test/*"]}
JSON_PUT = "{method: 'PUT', headers: {'Content-Type': 'application/json', 'X-Key': '1'}, body: '{}'}"
XHR = "const xhr = new XMLHttpRequest(); xhr.open('GET', 'https://api.test/a');\nxhr.send();"


def storing(url, options="{}", on_failure="() => 'failed'"):
    return f"fetch('{url}', {options}).then((reply) => reply.text(), {on_failure}).then((got) => chrome.storage.local.set({{got}}));"


def asking_the_background(url):
    listener = f"chrome.runtime.onMessage.addListener((_, __, reply) => {{ fetch('{url}').then((r) => r.text()).then(reply); return true; }});"
    return {"background": listener, "content": storing(url, on_failure="() => chrome.runtime.sendMessage('get')")}


BLOCKED = {
    "caught": ({"background": storing("https://api.test/a?key=hidden")}, "background.js:1", "has no Access-Control"),
    "preflight": ({"background": storing("https://api.test/a", JSON_PUT)}, "background.js:1", "its preflight has no"),
    "xhr": ({"popup": XHR}, "popup.js:2", 'Add "https://api.test/*" to host_permissions'),
    "content": (
        {"content": "\nfetch('https://api.test/a');", **ON_THE_SHOP, **PERMITTED},
        "content.js:2",
        "binds a content script",
    ),
    "credentials": (
        {"background": storing("https://public.test/a", "{credentials: 'include'}")},
        "background.js:1",
        "with credentials",
    ),
    "header": (
        {"background": storing("https://strict.test/a", JSON_PUT.replace("PUT", "POST"))},
        "background.js:1",
        "header x-key",
    ),
}
ALLOWED = {
    "permitted": ({"background": storing("https://api.test/a", JSON_PUT), **PERMITTED}, "private"),
    "public": ({"content": storing("https://public.test/a", JSON_PUT), **ON_THE_SHOP}, "public"),
    "open": ({"background": storing("https://open.test/a", "{credentials: 'include'}")}, "open"),
    "handed-over": ({**asking_the_background("https://api.test/a"), **ON_THE_SHOP, **PERMITTED}, "private"),
    "in-the-page": (
        {"content": "void 0;", **ON_THE_SHOP, "script": {"world": "MAIN", "run_at": "document_start"}},
        None,
    ),
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    top = tmp_path_factory.mktemp("cors")
    (top / "orchestrator.toml").write_text(SETTINGS)
    (top / "shop.html").write_text("<p>Shop</p><script>fetch('https://api.test/own').catch(() => {})</script>")
    for name, (parts, *_) in (BLOCKED | ALLOWED).items():
        write_extension(top / name, **parts)
    return verify_each([*BLOCKED, *ALLOWED], cwd=top)


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", BLOCKED)
def test_a_blocked_request_is_one_error_at_its_line_with_both_mends(judged, name, engine):
    result, (_, place, words) = judged[name][engine], BLOCKED[name]
    [error] = result["errors"]
    assert (result["verdict"], f"{error['file']}:{error['line']}") == ("FAIL", place)
    assert all(part in error["message"] for part in (words, "host_permissions", "server send CORS headers"))
    assert "hidden" not in error["message"] and "--cors" in error["explanation"]


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ALLOWED)
def test_what_a_real_server_would_allow_passes(judged, name, engine):
    result = judged[name][engine]
    assert (result["verdict"], result["storage"].get("local", {}).get("got")) == ("PASS", ALLOWED[name][1]), result


ORIGIN = {"origin": "https://shop.test"}
PREFLIGHT = ORIGIN | {"access-control-request-method": "PUT", "access-control-request-headers": "x-key"}
ANY = ("Access-Control-Allow-Origin", "*")


@pytest.mark.parametrize(
    ("route", "objection"),
    [
        ({}, "has no Access-Control-Allow-Origin header"),
        ({"headers": (ANY,)}, None),
        ({"cors": True}, None),
        ({"abort": True}, None),
        ({"headers": (("access-control-allow-origin", "https://other.test"),)}, "only the origin https://other.test"),
        ({"headers": (ANY, ("Access-Control-Allow-Methods", "GET, POST"))}, "the method PUT"),
        ({"headers": (ANY, ("Access-Control-Allow-Headers", "Accept,X-Key"))}, None),
        ({"headers": (ANY, ("Access-Control-Allow-Headers", "Accept"))}, "the header x-key"),
    ],
)
def test_a_preflight_gets_what_its_route_allows(route, objection):
    headers = preflight_headers(Route("*", None, **route), PREFLIGHT)
    found = Answered(0, "OPTIONS", "", PREFLIGHT, 204, headers).objection(with_credentials=False)
    assert found is None if objection is None else objection in found


@pytest.mark.parametrize(("origin", "is_allowed"), [("chrome-extension://here", True), ("moz-extension://here", False)])
def test_an_allowed_extension_is_this_one_in_that_browser(origin, is_allowed):
    route = Route("*", None, headers=(("Access-Control-Allow-Origin", "chrome-extension://published"),))
    assert (route_headers(route, {"origin": origin})["access-control-allow-origin"] == origin) is is_allowed


def test_only_a_route_for_every_origin_exposes_its_headers():
    assert route_headers(Route("*", None, headers=(("X-Id", "7"),)), ORIGIN) == {"x-id": "7"}
    exposing = route_headers(Route("*", None, headers=(("X-Id", "7"),), cors=True), ORIGIN)
    assert exposing["access-control-expose-headers"] == "x-id"


def errors_after(*answers, unanswered=None, source=BACKGROUND, manifest_version=3):
    """A request for /a fails between the times 10 and 11, and is not caught. A step begins at each tenth second."""
    journal, traffic = Journal(), Traffic()
    journal.add_failed_request(FailedRequest("https://api.test/a", 10, 11), Place(source))
    journal.add_problem(Problem(11, Place(source), "uncaught", "Uncaught (in promise) TypeError: Failed to fetch"))
    traffic.answered.extend(answers)
    traffic.requests.extend([Request(10.6, "GET", unanswered)] if unanswered else [])
    found = with_cors_errors(journal, traffic, {"manifest_version": manifest_version}, lambda time: time // 10 * 10)
    return [(one.kind, one.message) for one in found]


def answer(time, url="https://api.test/a", asked=ORIGIN, status=200, **headers):
    return Answered(time, "GET", url, asked, status, headers)


def test_an_answer_at_another_time_explains_no_failure():
    assert [kind for kind, _ in errors_after(answer(5), answer(15))] == ["uncaught"]


def test_a_redirect_is_followed_to_the_address_that_failed():
    moved = answer(10.2, status=302, location="https://cdn.test/b")
    [(kind, message)] = errors_after(moved, answer(10.5, "https://cdn.test/b"))
    assert kind == "cors" and '"https://cdn.test/*"' in message
    assert [kind for kind, _ in errors_after(moved, unanswered="https://cdn.test/b")] == ["uncaught"]


def test_only_a_repeat_in_the_same_step_makes_up_for_it():
    assert [kind for kind, _ in errors_after(answer(10.5), answer(12, asked={}), source=GUEST)] == [
        "uncaught",
        "notice",
    ]
    assert [kind for kind, _ in errors_after(answer(10.5), answer(22, asked={}), source=GUEST)] == ["cors"]


def test_manifest_v2_is_told_its_own_key():
    assert "to permissions (" in errors_after(answer(10.5), manifest_version=2)[0][1]
