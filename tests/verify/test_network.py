"""Offline by default; the user's own pages, replies and hosts when asked for."""

import json
import ssl

import pytest
import trustme

from orchestrator.preview.network import read_network
from orchestrator.preview.site import Elsewhere, Site
from tests.servers import own_server
from tests.support import ENGINES, Workspace, run, verify_each, write_extension

CART = {
    "content": "chrome.storage.local.set({cart: document.querySelector('#cart').textContent});",
    "matches": ["https://shop.test/cart/*"],
}


def asking(folder, *urls):
    """An extension that stores what each URL answers to a POST, or to a WebSocket."""
    script = """const socket = (url) => new Promise((done) => Object.assign(new WebSocket(url), {onmessage: (e) => done(e.data), onerror: () => done("failed")}));
    const post = (url) => fetch(url, {method: "POST", body: "hi"}).then((reply) => reply.text(), () => "failed");
    const waiting = setTimeout(() => {}, 2500);
    Promise.all(URLS.map((url) => (url.startsWith("ws") ? socket : post)(url)))
      .then((answers) => chrome.storage.local.set({answers})).then(() => clearTimeout(waiting));"""
    return write_extension(folder, script.replace("URLS", json.dumps(urls)))


def answers(lanes):
    return [lanes[engine]["storage"]["local"]["answers"] for engine in ENGINES]


def server_tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_only_allowed_hosts_are_reached_and_only_with_a_valid_certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with (
        own_server() as plain,
        own_server(server_tls(authority)) as secure,
        own_server(server_tls(trustme.CA())) as forged,
        own_server() as other,
    ):
        urls = [plain.url, f"ws://{plain.host}/", secure.url, f"wss://{secure.host}/", forged.url, other.url]
        flags = [part for server in (plain, secure, forged) for part in ("--allow-host", server.host)]
        ran = run("verify", asking(tmp_path / "x", *urls), "--json", *flags, SSL_CERT_FILE=tmp_path / "ca.pem")
        assert answers(ran.lanes) == [["echo hi", "hello", "echo hi", "hello", "failed", "failed"]] * 2
        assert forged.seen == other.seen == []


def test_nothing_leaves_by_default_even_by_the_proxy_api(tmp_path):
    with own_server() as server:
        folder = asking(tmp_path / "asks", server.url, f"ws://{server.host}/")
        direct = "await (chrome.proxy.onRequest ? chrome.proxy.onRequest.addListener(() => ({type: 'direct'}), {urls: ['<all_urls>']}) : chrome.proxy.settings.set({value: {mode: 'direct'}}));"
        script = f"(async () => {{ {direct} await fetch('{server.url}').catch(() => 0); }})();"
        bypasses = write_extension(
            tmp_path / "bypasses", script, permissions=["proxy"], host_permissions=["<all_urls>"]
        )
        assert answers(verify_each([folder, bypasses])["asks"]) == [["failed", "failed"]] * 2
        assert server.seen == []


def test_a_page_and_a_route_settle_what_was_unjudged(tmp_path):
    (tmp_path / "cart.html").write_text(
        '<script src="/cart.js"></script><script>setTimeout(new Function("null.a")); null.pagesOwnError</script><p id="cart"></p><script>fill()</script>'
    )
    (tmp_path / "cart.js").write_text("const fill = () => { cart.textContent = '2 items'; };")
    (tmp_path / "items.json").write_text('{"n": 7}')
    request = "fetch('https://api.test/items?q=1', {headers: {'x-key': '1'}}).then((r) => r.json()).then((data) => chrome.storage.local.set(data));"
    write_extension(tmp_path / "good", request, **CART)
    write_extension(tmp_path / "bad", content="null.boom;", matches=CART["matches"])
    results = verify_each(
        ["good", "bad"], "--page", "cart.html", "--route", "https://api.test/items=items.json", cwd=tmp_path
    )
    for engine in ENGINES:
        assert (results["good"][engine]["verdict"], results["good"][engine]["storage"]["local"]) == (
            "PASS",
            {"cart": "2 items", "n": 7},
        )
        assert results["bad"][engine]["verdict"] == "FAIL"


def test_the_preview_keeps_a_network_until_told_to_forget_it(tmp_path):
    with own_server() as server, Workspace(asking(tmp_path / "x", server.url)) as workspace:

        def stored():
            return workspace.both("storage", "preview-storage")["local"]["answers"]

        assert stored() == ["failed"]
        workspace("preview-navigate", "article", "--allow-host", server.host)
        assert stored() == ["echo hi"]
        workspace("preview-navigate", "--offline")
        assert stored() == ["failed"]


def test_a_fixture_stands_in_where_the_content_script_runs(tmp_path):
    with Workspace(write_extension(tmp_path / "x", **CART)) as workspace:
        assert "--page" in workspace("preview-errors", code=1).out
        assert workspace.both("url", "preview-navigate", "product").startswith("https://shop.test/cart/")
        assert workspace.both("storage", "preview-storage")["local"] == {"cart": "Your cart is empty."}


def test_online_forwards_every_host_but_the_fixtures_own(tmp_path):
    site = Site(read_network(tmp_path, None, None, None, online=True), stand_ins={"https://shop.test/"})
    assert site.answer("https://shop.test/") is site.answer("http://api.test/x") is Elsewhere.FORWARD
    assert not site.is_stand_in("https://shop.test/")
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
    (route,) = read_network(tmp_path, None, [f"{written}=f"], None, False).routes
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
    ran = run("verify", *flags, cwd=write_extension(tmp_path / "x"))
    assert (ran.code, ran.err.partition(":")[0]) == (2, code)
