"""Offline by default; the user's own pages, replies and hosts when asked for."""

import json
import ssl

import pytest
import trustme

from orchestrator.harness.network.rules import NetworkOptions
from orchestrator.harness.network.site import Elsewhere, Site
from tests.in_process import InProcessWorkspace, run_in_process
from tests.servers import own_server
from tests.support import ENGINES, verify_each, write_extension

CART = {
    "content": "chrome.storage.local.set({cart: document.querySelector('#cart').textContent});",
    "matches": ["https://shop.test/cart/*"],
}


def asking(*urls):
    """A background that stores what each URL answers to a POST, or to a WebSocket. `asked` resolves when it has."""
    script = """const socket = (url) => new Promise((done) => Object.assign(new WebSocket(url), {onmessage: (e) => done(e.data), onerror: () => done("failed")}));
    const post = (url) => fetch(url, {method: "POST", body: "hi"}).then((reply) => reply.text(), () => "failed");
    const waiting = setTimeout(() => {}, 2500);
    const asked = Promise.all(URLS.map((url) => (url.startsWith("ws") ? socket : post)(url)))
      .then((answers) => chrome.storage.local.set({answers})).then(() => clearTimeout(waiting));"""
    return script.replace("URLS", json.dumps(urls))


def going_direct(url):
    """To follow `asking`: it switches the proxy off by the browser's own API, and asks again."""
    direct = "await (chrome.proxy.onRequest ? chrome.proxy.onRequest.addListener(() => ({type: 'direct'}), {urls: ['<all_urls>']}) : chrome.proxy.settings.set({value: {mode: 'direct'}}));"
    return f"asked.then(async () => {{ {direct} await fetch('{url}').catch(() => 0); chrome.storage.local.set({{tried: true}}); }});"


def answers(engines):
    return [engines[engine]["storage"]["local"]["answers"] for engine in ENGINES]


def server_tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture(scope="module")
def given_a_network(tmp_path_factory):
    """One run with a page, a route and allowed hosts; and what the servers that are out of bounds saw of it."""
    top = tmp_path_factory.mktemp("network")
    (top / "cart.html").write_text(
        '<script src="/cart.js"></script><script>setTimeout(new Function("null.a")); null.pagesOwnError</script><p id="cart"></p><script>fill()</script>'
    )
    (top / "cart.js").write_text("const fill = () => { cart.textContent = '2 items'; };")
    (top / "items.json").write_text('{"n": 7}')
    request = "fetch('https://api.test/items?q=1', {headers: {'x-key': '1'}}).then((r) => r.json()).then((data) => chrome.storage.local.set(data));"
    write_extension(top / "good", request, host_permissions=["https://api.test/*"], **CART)
    write_extension(top / "bad", content="null.boom;", matches=CART["matches"])
    authority = trustme.CA()
    authority.cert_pem.write_to_path(top / "ca.pem")
    with (
        own_server() as plain,
        own_server(server_tls(authority)) as secure,
        own_server(server_tls(trustme.CA())) as forged,
        own_server() as other,
    ):
        urls = [plain.url, f"ws://{plain.host}/", secure.url, f"wss://{secure.host}/", forged.url, other.url]
        write_extension(top / "asks", asking(*urls))
        escape = asking(other.url, f"ws://{other.host}/") + going_direct(other.url)
        write_extension(top / "escapes", escape, permissions=["proxy", "storage"], host_permissions=["<all_urls>"])
        flags = [part for server in (plain, secure, forged) for part in ("--allow-host", server.host)]
        flags += ["--page", "cart.html", "--route", "https://api.test/items=items.json"]
        results = verify_each(["asks", "good", "bad", "escapes"], *flags, cwd=top, SSL_CERT_FILE=top / "ca.pem")
    return results, forged.seen + other.seen


@pytest.mark.browser
def test_only_allowed_hosts_are_reached_and_only_with_a_valid_certificate(given_a_network):
    results, leaked = given_a_network
    assert answers(results["asks"]) == [["echo hi", "hello", "echo hi", "hello", "failed", "failed"]] * 2
    assert leaked == []


@pytest.mark.browser
@pytest.mark.parametrize("engine", ENGINES)
def test_a_page_and_a_route_settle_what_was_unjudged(given_a_network, engine):
    results, _ = given_a_network
    good, bad = results["good"][engine], results["bad"][engine]
    assert (good["verdict"], good["storage"]["local"]) == ("PASS", {"cart": "2 items", "n": 7})
    assert bad["verdict"] == "FAIL"


@pytest.mark.browser
def test_the_proxy_api_is_no_way_out(given_a_network):
    results, leaked = given_a_network
    for result in results["escapes"].values():
        assert result["storage"]["local"] == {"answers": ["failed", "failed"], "tried": True}
    assert leaked == []


@pytest.fixture(scope="module")
def server():
    with own_server() as server:
        yield server


@pytest.fixture(scope="module")
def preview(tmp_path_factory, server):
    folder = write_extension(tmp_path_factory.mktemp("preview") / "x", asking(server.url), **CART)
    with InProcessWorkspace(folder) as workspace:
        yield workspace, workspace("preview-errors", code=None)


@pytest.mark.browser
def test_a_placeholder_page_is_served_where_the_content_script_runs(preview):
    workspace, first_errors = preview
    assert first_errors.code == 1 and "--page" in first_errors.out
    assert workspace.both("url", "preview-navigate", "product").startswith("https://shop.test/cart/")
    assert workspace.both("storage", "preview-storage")["local"]["cart"] == "Your cart is empty."


@pytest.mark.browser
def test_the_preview_starts_offline_and_keeps_a_network_until_told_to_forget_it(preview, server):
    workspace, _ = preview

    def stored():
        return workspace.both("storage", "preview-storage")["local"]["answers"]

    assert (stored(), server.seen) == (["failed"], [])
    workspace("preview-navigate", "article", "--allow-host", server.host)
    assert stored() == ["echo hi"]
    workspace("preview-navigate", "--offline")
    assert stored() == ["failed"]


def test_online_forwards_every_host_but_the_fixtures_own(tmp_path):
    site = Site(NetworkOptions(online=True).read(tmp_path), placeholder_urls={"https://shop.test/"})
    assert site.answer("https://shop.test/") is site.answer("http://api.test/x") is Elsewhere.FORWARD
    assert not site.shows_placeholder("https://shop.test/")
    assert site.answer("https://example.com/article").file.name == "article.html"


@pytest.mark.parametrize(
    ("written", "url", "matches"),
    [
        ("https://api.test/a", "https://api.test/a?x=1", True),
        ("https://api.test/a", "https://api.test/ab", False),
        ("https://api.test/a?x=1", "https://api.test/a?x=2", False),
        ("https://api.test/a?x=[1]", "https://api.test/a?x=[1]", True),
        ("https://API.test", "https://api.test/", True),
        ("api.test/*", "http://api.test/deep/path", True),
        ("https://api.test/*", "https://api.test.evil.test/", False),
    ],
)
def test_route_patterns(tmp_path, written, url, matches):
    (tmp_path / "f").touch()
    (route,) = NetworkOptions(route=(f"{written}=f",)).read(tmp_path).routes
    assert route.matches(url) is matches


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--route", "nofile"], "bad-route"),
        (["--page", "gone.html"], "no-such-path"),
        (["--allow-host", "a b"], "bad-host"),
    ],
)
def test_a_bad_network_flag_is_wrong_usage(tmp_path, flags, code):
    ran = run_in_process("verify", *flags, cwd=write_extension(tmp_path / "x"))
    assert (ran.code, ran.err.partition(":")[0]) == (2, code)
