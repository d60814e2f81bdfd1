"""Compiled projects, run in both browsers."""

import pytest

from tests.build.projects import POPUP, PREACT, REACT, SVG, content, module_page, package_json, worker
from tests.support import ENGINES, verify_each, write_extension

pytestmark = pytest.mark.browser

LOADED = """export const widthOf = (src: string) => new Promise((done) => {
  const image = Object.assign(new Image(), { src, onload: () => done(image.width), onerror: () => done("broken") });
});"""

PROJECTS = {
    "react": {
        **POPUP,
        **content("first.ts", "second.ts", "content.tsx"),
        **worker("bg.ts"),
        "permissions": ["storage", "scripting"],
        "host_permissions": ["*://example.com/*"],
        "files": {
            "package.json": package_json(REACT, type="module", sideEffects=False),
            "tsconfig.json": '{"compilerOptions": {"strict": true, "jsx": "react-jsx", "paths": {"@/*": ["./lib/*"]}}}',
            "popup.html": module_page("./count.ts", "./popup.tsx"),
            "count.ts": 'import { shared } from "@/shared"; shared.count += 1;',
            "popup.tsx": """import { createRoot } from "react-dom/client"; import { flushSync } from "react-dom";
                import styles from "./popup.module.scss"; import logo from "./logo.svg"; import words from "./words.json";
                import { shared } from "@/shared"; import { widthOf } from "@/loaded";
                flushSync(() => createRoot(document.querySelector("#root")!).render(<p className={styles.title}>{words.hello}</p>));
                chrome.storage.local.set({ popup: [getComputedStyle(document.querySelector("p")!).order, shared.count, await widthOf(logo)] });""",
            "popup.module.scss": "$order: 3; .title { order: $order }",
            "words.json": '{"hello": "Hello from React"}',
            "logo.svg": SVG,
            "lib/shared.ts": "export const shared = { count: 0 };",
            "lib/loaded.ts": LOADED,
            "first.ts": "const fromFirst: number = 41;",
            "second.ts": "declare const fromFirst: number; chrome.storage.local.set({ global: fromFirst + 1 });",
            "content.tsx": """import "./content.css"; import logo from "./logo.svg"; import { widthOf } from "@/loaded";
                widthOf(logo).then((width) => chrome.storage.local.set({ content: [getComputedStyle(document.body).order, width] }));
                chrome.runtime.sendMessage("inject");""",
            "content.css": "body { order: 4 }",
            "bg.ts": """import { shared } from "@/shared";
                chrome.runtime.onMessage.addListener((_, { tab }) => { shared.count++;
                  chrome.scripting.executeScript({ target: { tabId: tab.id }, files: ["injected.ts"] }); });""",
            "injected.ts": 'import "./injected.css"; chrome.storage.local.set({ injected: getComputedStyle(document.body).flexGrow });',
            "injected.css": "body { flex-grow: 5 }",
        },
    },
    "throws": {
        **POPUP,
        **content("content.ts"),
        **worker("bg.ts", type="module"),
        "files": {
            "package.json": package_json(PREACT),
            "popup.html": module_page("popup.tsx"),
            "popup.tsx": 'import { render } from "preact";\ntype A = 1;\n\nrender(<p>Hi</p>, document.body);\n\n\nthrow new Error("in the popup");',
            "content.ts": 'import { fail } from "./lib/fail";\nfail();',
            "lib/fail.ts": 'interface A {\n  a: 1;\n}\nexport function fail(): void {\n  throw new Error("in the content script");\n}',
            "bg.ts": 'enum A { B }\n\nsetTimeout(() => {\n  throw new Error("in the background" + A.B);\n});',
        },
    },
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    return verify_each([write_extension(folder / name, **keys) for name, keys in PROJECTS.items()])


@pytest.mark.parametrize("engine", ENGINES)
def test_styles_assets_and_globals_reach_every_realm(results, engine):
    result = results["react"][engine]
    assert (result["verdict"], result["errors"]) == ("PASS", [])
    assert result["surfaces"]["popup"]["text"] == "Hello from React"
    assert result["storage"]["local"] == {"popup": ["3", 1, 7], "global": 42, "content": ["4", 7], "injected": "5"}


@pytest.mark.parametrize("engine", ENGINES)
def test_errors_are_reported_where_they_were_written(results, engine):
    places = {(error["file"], error["line"]) for error in results["throws"][engine]["errors"]}
    assert places == {("popup.tsx", 7), ("lib/fail.ts", 5), ("bg.ts", 4)}
