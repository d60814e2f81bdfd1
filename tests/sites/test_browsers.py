"""Recording a site with a login, and replaying recordings in both engines."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.sites.hars import SITE, api, entry, write
from tests.support import ENGINES, run
from tests.trial_runs import TRIALS, check_trial

pytestmark = pytest.mark.browser

PASSWORD, SESSION, TOKEN = "c0rrect h&rse", "Zm41kQx7Lp0aW3vR9tYb", "t8Hs2Lq9Vx4Nc7Bm1Kd6"
APP = """
const main = document.querySelector("main");
async function draw() {
  if (!localStorage.token || !document.cookie.includes("in=yes")) {
    main.innerHTML = "<input id=word type=password><button id=enter>Enter</button>";
    enter.onclick = async () => {
      const answer = await fetch("/api/login", { method: "POST", body: JSON.stringify([word.value]) });
      localStorage.token = (await answer.json()).token;
      history.pushState(null, "", "/orders/7");
      draw();
    };
    return;
  }
  const answer = await fetch(`/api/orders/${localStorage.token}?now=${Date.now()}`);
  main.innerHTML = `<b class=total>${(await answer.json()).total}</b>`;
}
draw();
"""
CONTENT = """
const before = localStorage.getItem("seen-by-totals");
localStorage.setItem("seen-by-totals", "yes");
chrome.storage.local.get("first").then(({ first }) => first ?? chrome.storage.local.set({ first: before ?? "new" }));
function report() {
  const total = document.querySelector(".total");
  if (total) chrome.runtime.sendMessage({ total: total.textContent, origin: location.origin });
}
new MutationObserver(report).observe(document, { childList: true, subtree: true });
report();
"""
BACKGROUND = """
chrome.runtime.onMessage.addListener(({ total, origin }) => {
  fetch(`${origin}/api/rate`).then((answer) => answer.json()).then((rate) => chrome.storage.local.set({ euros: total * rate }));
});
"""


class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        assert json.loads(self.rfile.read(int(self.headers["Content-Length"]))) == [PASSWORD]
        cookies = [("Set-Cookie", f"s={SESSION}; HttpOnly; Path=/"), ("Set-Cookie", "in=yes; Path=/")]
        self.answer("application/json", json.dumps({"token": TOKEN}), *cookies)

    def do_GET(self):
        if self.path.startswith(f"/api/orders/{TOKEN}") and SESSION in self.headers["Cookie"]:
            self.answer("application/json", '{"total": 24}')
        elif self.path in (known := {"/app.js": APP, "/api/rate": "2"}):
            self.answer("text/javascript", known[self.path])
        else:
            page = f"<!doctype html><main></main><!-- {self.headers['Cookie']} --><script src=/app.js></script>"
            self.answer("text/html", page, ("Content-Security-Policy", "default-src 'self'"))

    def answer(self, kind, text, *headers):
        self.send_response(200)
        for header in (("Content-Type", kind), ("Content-Encoding", "gzip"), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(gzip.compress(text.encode()))

    def log_message(self, *_):
        pass


@contextmanager
def shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def extension(folder, matches, content, background=None):
    manifest = {"manifest_version": 3, "name": folder.name, "version": "1", "permissions": ["storage"]}
    manifest["content_scripts"] = [{"matches": [matches], "js": ["content.js"], "run_at": "document_end"}]
    folder.mkdir()
    if background:
        manifest |= {"background": {"service_worker": "background.js"}, "host_permissions": [matches]}
        (folder / "background.js").write_text(background)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "content.js").write_text(content)
    return folder


def test_a_site_with_a_login_is_recorded_with_no_credential_and_replays_once_it_has_stopped(tmp_path):
    folder = extension(tmp_path / "totals", "http://127.0.0.1/*", CONTENT, BACKGROUND)
    is_done = "--step=expect-storage local euros 48 --timeout 60"
    login = (
        "--step=expect-text Enter --timeout 60",
        f"--step=preview-type #word '{PASSWORD}'",
        "--step=preview-click #enter",
    )
    with shop() as host:
        ran = run("site", "record", f"http://{host}/", "--allow-host", host, *login, is_done, "--json", cwd=folder)
    assert ran.code == 0 and ran.json["pages"] == [f"http://{host}/", f"http://{host}/orders/7"], ran
    text = (folder / "127.0.0.1.har").read_text()
    assert [secret for secret in (PASSWORD, SESSION, TOKEN) if secret in text + ran.out + ran.err] == []

    row = run("verify", "--har", "127.0.0.1.har", is_done, "--json", cwd=folder).json["extensions"][0]
    results = [(own["verdict"], own["storage"]["local"], own["warnings"]) for own in row["engines"].values()]
    assert results == [("PASS", {"euros": 48, "first": "new"}, [])] * len(ENGINES), row


def test_a_page_that_draws_itself_from_a_changing_query(tmp_path):
    check_trial(TRIALS / "sites" / "recorded-site", tmp_path)


def test_an_error_is_the_extensions_unless_the_recording_lacks_what_the_page_needs(tmp_path):
    draws = "<main></main><script>fetch('{}').then(() => document.body.className = 'ready', () => {{}})</script>"
    ad = "<script>fetch('https://ads.test/?' + Math.random()).catch(() => {})</script>"
    file = write(
        tmp_path / "shop.har",
        entry("https://whole.test/a", ad + draws.format("/data")),
        api("https://whole.test/data", {}),
        entry("/a", draws.format("/lacking")),
    )
    # It asks for the same as the page, so that its error is sure to come after that request.
    reads = "fetch(`${location.origin}/%s`).catch(() => {}).then(() => document.querySelector('.price').id)"
    extension(tmp_path / "broken", "https://whole.test/*", reads % "data")
    extension(tmp_path / "unlucky", f"{SITE}/*", reads % "lacking")
    broken, unlucky = run("verify", "broken", "unlucky", "--har", file, "--json", cwd=tmp_path).json["extensions"]
    for engine in ENGINES:
        assert [row["engines"][engine]["verdict"] for row in (broken, unlucky)] == ["FAIL", "UNJUDGED"]
        assert any(f"lacks {SITE}/lacking" in one["doubt"] for one in unlucky["engines"][engine]["errors"])
        warnings = [one["message"] for one in broken["engines"][engine]["warnings"]]
        assert warnings.count("Not in the recording: GET https://ads.test/") == 1


def test_exploring_uses_what_the_extension_adds_to_each_recorded_page_and_nothing_of_the_sites(tmp_path):
    script = """const own = Object.assign(document.createElement("button"), { textContent: "Buy" });
    own.addEventListener("click", () => fetch("/bought"));
    document.body.append(own);"""
    pages = (entry(f"/item/{name}", f"<h1>{name}</h1><script src=/app.js></script>") for name in ("sold", "new"))
    file = write(tmp_path / "shop.har", *pages, entry("/app.js", script, kind="text/javascript"))
    content = """const name = document.querySelector("h1").textContent;
    const panel = Object.assign(document.createElement("div"), { innerHTML: `<button id="watch-${name}">Watch</button>` });
    document.body.append(panel);
    document.addEventListener("click", ({ target }) => target.id === "watch-sold" && watchSold());"""
    folder = extension(tmp_path / "watch", f"{SITE}/item/*", content)
    row = run("verify", "--har", file, "--explore", "--budget", "300", "--json", cwd=folder).json["extensions"][0]
    for own in row["engines"].values():
        (error,) = own["errors"]
        assert "watchSold" in error["message"] and not error["doubt"] and own["warnings"] == [], own
        assert error["steps"][0] == f"preview-navigate {SITE}/item/sold"
