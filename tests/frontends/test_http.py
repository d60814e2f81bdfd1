"""The DevTools HTTP API, from plain curl with only the discovery file."""

import json
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from orchestrator.workspace.overwriting import DISCOVERY, check_replaceable
from tests.in_process import InProcessWorkspace
from tests.sampler import write_sampler
from tests.servers import own_server
from tests.support import ENGINES, PROGRAM, environment, eventually

pytestmark = pytest.mark.browser

ROUTES = {
    "/console": None,
    "/dom": None,
    "/eval": {"expression": "1"},
    "/screenshot": None,
    "/click": {"selector": "h1"},
    "/fill": {"selector": "input", "value": "x"},
    "/network": None,
    "/pages": None,
    "/reload": {},
    "/navigate": {"url": "article"},
    "/commands/preview-logs": {},
    "/openapi.json": None,
}


@dataclass
class Answer:
    status: int
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def curl(url, body=None, *headers):
    sending = [] if body is None else ["--data-binary", "@-"]
    command = ["curl", "-s", "--noproxy", "*", "-w", "%{http_code}", *sending, *(f"-H{h}" for h in headers), url]
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    printed = subprocess.run(command, input=data, capture_output=True).stdout
    return Answer(int(printed[-3:]), printed[:-3])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("http")
    discovery = root / "discovery.json"
    with InProcessWorkspace(write_sampler(root / "sampler")) as workspace:
        workspace("build")
        command = [*PROGRAM, "-C", workspace.folder, "serve", "--discovery-file", discovery]
        server = subprocess.Popen(command, env=environment())
        eventually(discovery.exists)
        yield workspace, json.loads(discovery.read_text())
    server.wait(30)
    assert not discovery.exists()


@pytest.fixture(params=ENGINES)
def api(request, served):
    def call(path, body=None, status=200):
        if body is None:
            answer = curl(f"{served[1]['url']}{path}{'&' if '?' in path else '?'}engine={request.param}")
        else:
            answer = curl(served[1]["url"] + path, {**body, "engine": request.param})
        assert answer.status == status, answer.body
        return answer

    call("/navigate", {"url": "generic"})
    return call


def test_the_discovery_file_replaces_no_other(served):
    workspace, _ = served
    before = (workspace.folder / "manifest.json").read_bytes()
    assert "holds something else" in workspace("serve", "--discovery-file", "manifest.json", code=2).err
    assert (workspace.folder / "manifest.json").read_bytes() == before


def test_a_discovery_file_that_a_killed_preview_left_may_be_replaced(served, tmp_path):
    left = shutil.copy(served[0].folder / ".orchestrator" / "devtools.json", tmp_path / "left.json")
    check_replaceable(left, DISCOVERY, "left")


def test_the_discovery_file_leads_to_the_api(served):
    workspace, found = served
    assert found == json.loads((workspace.folder / ".orchestrator" / "devtools.json").read_text())
    assert found["url"] == f"http://127.0.0.1:{found['port']}/{found['token']}"
    assert (
        curl(f"http://127.0.0.1:{found['port']}/pages", None, f"Authorization: Bearer {found['token']}").status == 200
    )


@pytest.mark.parametrize("path", ROUTES)
def test_a_route_works_with_the_token_and_only_with_it(served, path):
    found, body = served[1], ROUTES[path]
    bare = f"http://127.0.0.1:{found['port']}"
    assert curl(found["url"] + path, body).status == 200
    assert curl(bare + path, body).status == 401
    assert curl(bare + path, body, "Authorization: Bearer wrong").status == 401
    assert curl(found["url"] + path, body, "Host: other.test").status == 403
    assert curl(found["url"] + path, body, "Origin: https://other.test").status == 403


def test_the_console_has_levels_and_can_be_cleared(api):
    api("/eval", {"expression": "console.error('boom', 1)", "realm": "background"})
    (entry,) = api("/console?limit=1&clear=true").json["entries"]
    assert (entry["level"], entry["text"]) == ("error", "boom 1")
    assert entry["timestamp"] > 1e9
    assert api("/console").json["entries"] == []


def test_routes_act_on_the_open_surface_unless_told_otherwise(api):
    api("/commands/preview-open", {"surface": "popup"})
    api("/fill", {"selector": "#name", "value": "Ann"})
    assert api("/dom?selector=%23out").json["text"] == "name Ann true"
    api("/click", {"selector": "#trusted"})
    assert api("/eval", {"expression": "const own = out.textContent; own"}).json["result"] == "trusted true"
    assert (
        api("/eval", {"expression": "const own = document.title; own", "host": True}).json["result"] == "Example Domain"
    )
    assert [page["title"] for page in api("/pages").json["pages"] if page["active"]] == ["Page"]
    assert api("/screenshot?selector=h1").body.startswith(b"\x89PNG")
    api("/reload", {})
    assert api("/dom?selector=%23out").json["text"] == "ready"


def test_the_dom_is_nested_to_the_depth_asked_and_hides_passwords(api):
    tree = api("/dom?selector=nav&depth=1").json
    assert (tree["tag"], tree["attributes"]) == ("nav", {"aria-label": "Site"})
    assert tree["children"][0] == {"tag": "a", "attributes": {"href": "/"}, "text": "Home", "children": []}
    assert api("/dom?selector=nav&depth=0").json["children"] == []
    api("/commands/preview-open", {"surface": "popup"})
    echo = api("/fill", {"selector": "#secret", "value": "sw0rdfish"})
    assert b"sw0rdfish" not in echo.body + api("/dom?depth=9").body
    assert api("/dom?selector=%23secret").json["value"] == "•" * 9


def test_requests_are_listed_with_their_outcome(api):
    api("/eval", {"expression": "await fetch('/api/a'); await fetch('https://far.test/api/b').catch(() => 0)"})
    requests = api("/network?filter_pattern=api&limit=2").json["requests"]
    assert [(row["url"], row["method"], row["status"], row["blocked"]) for row in requests] == [
        ("https://example.com/api/a", "GET", 200, False),
        ("https://far.test/api/b", "GET", None, True),
    ]


def test_navigation_reaches_the_users_own_app_and_no_other_host(api):
    with own_server() as app:
        assert api("/navigate", {"url": f"{app.url}/page"}).json["title"] == "Own app"
        assert "from the app" in [entry["text"] for entry in api("/console").json["entries"]]
    for url in ("https://far.test/", "file:///tmp/", "chrome://version"):
        assert api("/navigate", {"url": url}, 403).json["error"]["code"] == "not-allowed"


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("setup", {}),
        ("serve", {}),
        ("preview-verify", {"online": True}),
        ("preview-navigate", {"allow_host": ["far.test"]}),
        ("preview-navigate", {"page": "../page.html"}),
        ("preview-navigate", {"route": ["https://a.test/?q=1=../discovery.json"]}),
        ("preview-open", {"surface": "popup", "headed": True}),
        ("preview-screenshot", {"file": "../shot.png"}),
        ("verify", {"paths": [".."]}),
    ],
)
def test_what_is_the_users_alone_is_refused(served, command, arguments):
    refused = curl(f"{served[1]['url']}/commands/{command}", arguments)
    assert (refused.status, refused.json["error"]["code"]) == (403, "not-allowed")
    assert curl(f"{served[1]['url']}/user/{command}", {"arguments": arguments, "env": {}, "debug": False}).status == 401


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("/eval", b"{", 400, "bad-arguments"),
        ("/eval", b"[]", 400, "bad-arguments"),
        ("/eval", {}, 400, "bad-arguments"),
        ("/eval", {"expression": "1", "engine": "safari"}, 400, "bad-arguments"),
        ("/eval", {"expression": "null.x"}, 422, "eval-failed"),
        ("/eval", None, 405, "wrong-method"),
        ("/console?limit=-1", None, 400, "bad-arguments"),
        ("/click", {"selector": "a["}, 400, "bad-selector"),
        ("/click", {"selector": "#nothing"}, 404, "no-match"),
        ("/navigate", {"url": "artcle"}, 409, "no-such-fixture"),
        ("/commands/nope", {}, 404, "not-found"),
        pytest.param("/eval", b" " * 10_000_001, 413, "limit-exceeded", id="too-large"),
    ],
)
def test_a_bad_request_gets_a_coded_refusal(served, path, body, status, code):
    refused = curl(served[1]["url"] + path, body)
    assert (refused.status, refused.json["error"]["code"]) == (status, code)


def test_the_schema_describes_every_route(served):
    paths = curl(served[1]["url"] + "/openapi.json").json["paths"]
    assert set(ROUTES) - {"/openapi.json"} <= paths.keys()
    assert paths["/fill"]["post"]["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "selector",
        "value",
    ]
    assert "/commands/setup" not in paths
