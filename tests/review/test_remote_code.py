import json

import pytest

from orchestrator.harness.actions.interacting import Click
from tests.review.evidence import found_in, levels, request, step

URL = "https://cdn.test/a.js"
ADD = 'function add(u){const e=document.createElement("script");e.src=u;document.head.append(e)}'


@pytest.mark.parametrize(
    "code",
    [
        f'import "{URL}";',
        f'export * from "{URL}";',
        "const CDN = 'https://cdn.test'; import(`${CDN}/${name}.js`);",
        f'importScripts("own.js", "{URL}");',
        f'new Worker("{URL}");',
        f'{ADD} add("{URL}");',
        f'{ADD} ["{URL}"].forEach((one) => add(one));',
        f'var s; s = document.createElement("script"); s.setAttribute("src", "".concat("{URL}", "?v=", v));',
        f'Object.assign(document.createElement("script"), {{src: "{URL}"}});',
        '(function(s,o,g,a){a=s.createElement(o);a.src=g})(document,"script","//cdn.test/a.js");',
        'const s=document.createElement("script");s.src=location.protocol+"//cdn.test/a.js";',
        f"let p;function t(n){{return p.loadJS(n)}}function u(){{return p.gapiScript}}t(`${{u()}}?onload=${{x}}`);"
        f'set({{loadJS(n){{return new Promise(()=>{{const r=document.createElement("script");r.setAttribute("src",n)}})}},'
        f'gapiScript:"{URL}"}});',
        f'async function f() {{ eval(await (await fetch("{URL}")).text()); }}',
        f'fetch("{URL}").then((r) => r.text()).then((code) => new Function(code)());',
        f'fetch("{URL}").then((r) => r.text()).then(eval);',
        f'function f() {{ const x = new XMLHttpRequest(); x.open("GET", "{URL}"); x.onload = () => eval(x.responseText); }}',
        f'fetch("{URL}").then(r=>r.text()).then(t=>{{const s=document.createElement("script");s.textContent=t}});',
        f'{ADD} add(new URL(`/${{version}}/a.js`, options.base || "https://cdn.test").toString());',
        f"""function f(o){{var u="{URL}";o.url&&(u=o.url);w.document.write('<p><script src="'+u+'"></script>')}}""",
        f'{ADD} add(function (name) {{ return `https://cdn.test/${{name}}.js`; }}("a"));',
        'WebAssembly.instantiateStreaming(fetch("https://cdn.test/a.wasm"));',
        f"document.write('<script src=\"{URL}\"></script>');",
    ],
)
def test_a_way_to_load_it_is_an_error(tmp_path, code):
    [found] = found_in(
        tmp_path, "remote-code", files={"lib/a.min.js": f"\n{code}"}, background="import('./lib/a.min.js')"
    )
    assert (found.level, found.file, found.line) == ("error", "lib/a.min.js", 2) and "cdn.test" in found.message


@pytest.mark.parametrize(
    "code",
    [
        f'// import "{URL}"\n/* s = document.createElement("script"); s.src = "{URL}" */',
        f'const e = document.createElement("img"); e.src = "{URL}";',
        'let e=document.createElement("script");e.src=chrome.runtime.getURL("a.js");e=new Image;e.src="https://cdn.test/a.png";',
        f'function a(){{const e=document.createElement("script");e.src="own.js"}}function b(e){{e.src="{URL}"}}',
        f'{ADD} add("own.js"); const BLOCKED = ["{URL}"];',
        f'{ADD} throw Error("See https://github.com/a/b/blob/main/c.js");',
        'fetch("https://api.test/a.json").then((r) => r.json()).then(show); new Function("return this")();',
        f'notes.import("{URL}"); cache.eval(fetch("{URL}"));',
        'fetch("own.js").then((r) => r.text()).then(eval);',
    ],
)
def test_these_load_nothing(tmp_path, code):
    assert not found_in(tmp_path, "remote-code", background=code)


@pytest.mark.parametrize(
    "code",
    [
        f'{ADD} onmessage = (m) => add(table[m.data]); const table = {{a: "{URL}"}};',
        f"copy('<script src=\"{URL}\"></script>');",
        f'{ADD} add("http://localhost:3000/reload.js");',
    ],
)
def test_a_doubt_is_a_warning(tmp_path, code):
    assert levels(found_in(tmp_path, "remote-code", background=code)) == ["warning"]


@pytest.mark.parametrize(
    ("name", "level"), [("vendor/old.js", "error"), ("docs/site.js", "warning"), ("make.js", "warning")]
)
def test_a_file_that_nothing_loads_can_be_excluded(tmp_path, name, level):
    [found] = found_in(tmp_path, "remote-code", files={name: f'import "{URL}";'})
    assert found.level == level and "`exclude`" in found.mend


def test_a_helper_in_another_file_is_followed(tmp_path):
    files = {"helper.js": ADD.replace("add", "loadScript")}
    found = found_in(
        tmp_path, "remote-code", background=f'importScripts("helper.js"); loadScript("{URL}");', files=files
    )
    assert [(one.level, one.file) for one in found] == [("error", "background.js")]


@pytest.mark.parametrize(
    "page",
    [f'<p>\n<script src="{URL}"></script>', f'<!-- <script>old()</script> -->\n<script>{ADD} add("{URL}")</script>'],
)
@pytest.mark.parametrize(("family", "if_sandboxed"), [("chromium", []), ("firefox", ["warning"])])
def test_a_page_counts_unless_chrome_sandboxes_it(tmp_path, page, family, if_sandboxed):
    keys = {"files": {"a.html": page}, "family": family, "options_page": "a.html"}
    assert [(one.level, one.line) for one in found_in(tmp_path / "a", "remote-code", **keys)] == [("error", 2)]
    assert levels(found_in(tmp_path / "b", "remote-code", sandbox={"pages": ["a.html"]}, **keys)) == if_sandboxed


def test_a_source_map_names_the_npm_package(tmp_path):
    source_map = {"version": 3, "sources": ["node_modules/@acme/auth/dist/load.js"], "names": [], "mappings": "AAEA"}
    code = f'import("{URL}");\n//# sourceMappingURL=background.js.map'
    [found] = found_in(tmp_path, "remote-code", background=code, files={"background.js.map": json.dumps(source_map)})
    assert (found.package, found.line) == ("@acme/auth", 3) and "the npm package @acme/auth" in found.message


@pytest.mark.parametrize(
    ("page", "sender"),
    [
        ("https://example.com/", "https://player.test/"),
        ("https://example.com/parts/request.html", "https://example.com/"),
    ],
    ids=["a frame of another site", "our trial of a rule"],
)
def test_a_script_that_another_page_asks_for_is_not_its_own(tmp_path, page, sender):
    assert not found_in(
        tmp_path, "remote-code", step(Click("#go"), request(URL, sec_fetch_dest="script", referer=sender), url=page)
    )


def test_a_run_shows_an_address_that_the_code_works_out(tmp_path):
    asked = step(Click("#go"), request(URL, sec_fetch_dest="script"))
    assert levels(found_in(tmp_path, "remote-code", asked)) == ["error"]
