import json
import shutil

import pytest

from engines.discover import cache_dir
from engines.errors import MissingProgram
from tests.build.projects import (
    NO_NODE,
    POPUP,
    PREACT,
    SVG,
    content,
    contents,
    failure,
    module_page,
    package_json,
    place_of,
    worker,
    write,
)
from tests.support import page, write_extension

LIBRARY = {
    "node_modules/tiny/package.json": '{"main": "tiny.js"}',
    "node_modules/tiny/tiny.js": "exports.word = 'tiny word';",
}


def test_plain_javascript_is_untouched_and_needs_no_node(tmp_path, builder_of):
    files = {
        "content.js": '// import x from "lodash"\nvar help = `\nimport y from "z"`; if (!self.document) import("fs");',
        "worker.js": 'import { a } from "./lib/a.js"; import data from "./data.json" with { type: "json" };',
        "lib/a.js": b"\xef\xbb\xbfexport const a = { './src/old.ts': 1 };\r\n",
        "data.json": "{}",
        "src/old.ts": "not even code",
        "types.d.ts": "declare const a: 1;",
        "public/note.txt": "kept where it is",
        "package.json": "{ malformed",
        "webpack.config.js": "module.exports = {};",
    }
    folder = write_extension(
        tmp_path / "app", files=files, **content("content.js"), **worker("worker.js", type="module")
    )
    needed = {name: one for name, one in contents(folder).items() if name not in ("package.json", "webpack.config.js")}
    assert builder_of(folder, **NO_NODE).build("chromium", None).files == needed


def test_missing_node_is_no_fault_of_the_extension(tmp_path, builder_of):
    folder = write_extension(tmp_path / "app", files={"a.ts": "let a: 1;"}, **worker("a.ts"))
    with pytest.raises(MissingProgram):
        builder_of(folder, **NO_NODE).build("chromium", None)


def test_archive_is_never_compiled(tmp_path, builder_of):
    folder = write_extension(tmp_path / "app", files={"a.ts": "let a: 1;"}, **worker("a.ts"))
    shutil.make_archive(tmp_path / "app", "zip", folder)
    assert builder_of(tmp_path / "app.zip", **NO_NODE).build("chromium", None).files == contents(folder)


def test_package_holds_outputs_and_data_but_no_sources(project, tmp_path):
    files = {
        "a.ts": 'import { word } from "tiny"; import { b } from "./b"; console.log(word, b, process.env.NODE_ENV);',
        "b.ts": "export const b: number = 2;",
        "data/words.json": "[]",
        "clip.ts": b"G\0\0video",
        "a.test.ts": "syntax ( error",
        "vitest.config.ts": 'import "vitest";',
        "vite.config.ts": 'import "vitest/config"; export default { test: {} };',
        "eslint.config.js": 'import "eslint"; export default [];',
        "release.ts": 'import "node:fs";',
        "tsconfig.json": "{}",
        "public/icon.svg": SVG,
        ".env": "KEY=secret",
    }
    builder = project(files | LIBRARY, **worker("a.ts"))
    before = contents(tmp_path)
    build = builder.build("chromium", False)
    assert set(build.files) == {"manifest.json", "a.js", "data/words.json", "clip.ts", "icon.svg"}
    assert json.loads(build.files["manifest.json"])["background"] == {"service_worker": "a.js"}
    assert b"tiny word" in build.files["a.js"] and b'"production"' in build.files["a.js"]
    assert b"sourceMappingURL" not in build.files["a.js"]
    assert build.findings == ()
    assert contents(tmp_path) == before


def test_manifest_that_names_the_output_keeps_its_bytes(project):
    manifest = '// mine\n{"manifest_version": 3, "name": "a", "version": "1", "background": {"service_worker": "a.js"}}'
    build = project({"manifest.json": manifest, "a.ts": "var shared: number = 1;"}).build("firefox", False)
    assert build.files == {"manifest.json": manifest.encode(), "a.js": b"var shared = 1;\n"}


def test_prefixed_keys_and_clashing_names(project):
    keys = {"chromium:background": {"service_worker": "a.ts"}, "firefox:background": {"scripts": ["a.js", "b.ts"]}}
    builder = project({"a.ts": "var typed: 1;", "a.js": "var plain", "b.ts": "var b: 1;"}, manifest=keys)
    chromium, firefox = builder.build("chromium", None), builder.build("firefox", None)
    assert chromium.files[chromium.manifest["background"]["service_worker"]] == b"var typed;\n"
    assert [firefox.files[name] for name in firefox.manifest["background"]["scripts"]] == [b"var plain", b"var b;\n"]


def test_bare_import_behind_a_relative_one_bundles_the_module(project):
    files = {
        "popup.html": module_page("popup.js"),
        "popup.js": 'import "./b.js";',
        "b.js": 'import { word } from "tiny"; alert(word);',
    }
    build = project(files | LIBRARY, **POPUP).build("chromium", None)
    assert b"tiny word" in build.files["popup.js"]
    assert build.files["popup.html"].decode() == files["popup.html"]


def test_files_that_only_code_names(project):
    files = {
        "bg.ts": """chrome.scripting.executeScript({ files: ["in/one.js", "in/two.tsx"] });
            chrome.offscreen.createDocument({ url: "off.html" }); fetch("sample.ts");
            console.log("bg.ts"); inject(name + ".js");""",
        "in/one.ts": "var one: 1;",
        "in/two.tsx": "var two: 2;",
        "in/computed.ts": "var computed: 3;",
        "off.html": module_page("./off/main.ts"),
        "off/main.ts": 'import "./deep/start";',
        "off/deep/start.ts": 'new Worker(new URL("./job.ts", import.meta.url), { type: "module" });',
        "off/deep/job.ts": "postMessage(1 as number);",
        "sample.ts": "shown ( as text",
        "unused.ts": "broken (",
    }
    build = project(files, **worker("bg.ts")).build("chromium", None)
    scripts = {"bg.js", "in/one.js", "in/two.js", "in/computed.js", "off/main.js", "off/deep/job.js"}
    assert set(build.files) == {"manifest.json", "off.html", "sample.ts", *scripts}
    assert b'"in/two.js"' in build.files["bg.js"] and b'"bg.ts"' in build.files["bg.js"]
    assert b'"/off/deep/job.js"' in build.files["off/main.js"]
    assert [finding.file for finding in build.findings] == ["unused.ts"]


def test_fault_in_a_script_that_code_names_fails_the_build(project):
    error = failure(
        project({"in.ts": "\nlet a = ;"}, background='chrome.scripting.executeScript({ files: ["in.js"] });')
    )
    assert (error.file, error.line) == ("in.ts", 2)


def test_file_of_a_package_ships_under_another_path(tmp_path, builder_of):
    files = {
        **LIBRARY,
        "node_modules/tiny/tiny.css": "a { background: url(img/a.svg), url(.env) }",
        "node_modules/tiny/img/a.svg": SVG,
        "node_modules/tiny/.env": "KEY=secret",
        "popup.html": '<link rel=stylesheet href="node_modules/tiny/tiny.css">' + page("/node_modules/tiny/tiny.js"),
    }
    folder = write_extension(tmp_path / "app", files=files, **POPUP, **content("node_modules/tiny/tiny.js"))
    build = builder_of(folder, **NO_NODE).build("chromium", None)
    assert set(build.files) == {
        "manifest.json",
        "popup.html",
        *(f"npm_packages/tiny/{name}" for name in ("tiny.js", "tiny.css", "img/a.svg")),
    }
    assert build.manifest["content_scripts"][0]["js"] == ["npm_packages/tiny/tiny.js"]
    assert build.files["popup.html"].decode() == files["popup.html"].replace("node_modules", "npm_packages")
    assert build.source_file("npm_packages/tiny/tiny.js") == "node_modules/tiny/tiny.js"


def test_manifest_in_src_with_the_project_beside_it(tmp_path, builder_of):
    write_extension(
        tmp_path / "src",
        files={"a.ts": 'import { b } from "@shared/b";\nb();'},
        icons={"16": "icon.svg"},
        **worker("a.ts"),
    )
    beside = {
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "tsconfig.app.json": '{ // ours\n"compilerOptions": {"paths": {"@shared/*": ["./shared/*"]}},}',
        "shared/b.ts": "export function b(): void {\n\n  throw new Error('first');\n}",
        "public/icon.svg": SVG,
    }
    builder = builder_of(write(tmp_path, beside))
    build = builder.build("chromium", None)
    assert set(build.files) == {"manifest.json", "a.js", "icon.svg"}
    assert place_of(build, "a.js", "throw") == ("shared/b.ts", 3, 3)
    assert build.source_file("a.js") == "src/a.ts"
    write(tmp_path, {"shared/b.ts": "export const b = () => alert('second');"})
    again = builder.build("chromium", None)
    assert b"second" in again.files["a.js"] and again.source.digest != build.source.digest


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": package_json(PREACT)}, "preact/jsx-runtime"),
        (
            {
                "package.json": package_json(devDependencies=PREACT),
                "tsconfig.json": '{"compilerOptions": {"jsx": "react-jsxdev", "jsxImportSource": "preact"}}',
            },
            "preact/jsx-runtime",
        ),
        (
            {
                "package.json": package_json(PREACT),
                "tsconfig.json": '{"compilerOptions": {"jsx": "preserve", "jsxFactory": "h"}}',
            },
            'h("p"',
        ),
        ({}, 'React.createElement("p"'),
    ],
)
def test_jsx_settings(project, files, expected):
    build = project({"a.tsx": "console.log(<p />);", **files}, **content("a.tsx")).build("chromium", None)
    assert expected in build.files["a.js"].decode()


def test_import_queries(project):
    files = {
        "a.ts": 'import css from "./a.scss?inline"; import raw from "./a.svg?raw"; import url from "./a.svg?url"; console.log(css, raw, url);',
        "a.scss": "$c: red; a { b { color: $c } }",
        "a.svg": SVG,
    }
    build = project(files, **worker("a.ts")).build("chromium", None)
    [asset] = [name for name in build.files if name.startswith("assets/")]
    assert all(text in build.files["a.js"].decode() for text in ("a b{color:red}", SVG, f'"/{asset}"'))


def test_output_is_the_same_wherever_the_project_and_its_packages_lie(tmp_path, builder_of):
    files = {
        "popup.html": module_page("popup.tsx"),
        "popup.tsx": 'import s from "./a.module.css"; import u from "./a.svg"; import t from "./a.svg?raw"; console.log(<p class={s.a}>{u}{t}</p>);',
        "a.module.css": ".a { color: red }",
        "a.svg": SVG,
        "package.json": package_json(PREACT),
    }
    first = builder_of(write_extension(tmp_path / "app", files=files, **POPUP)).build("firefox", None)
    moved = write_extension(tmp_path / "très/loin/app", files=files, **POPUP)
    installed = next(
        path
        for path in cache_dir().glob("packages/*/node_modules/preact")
        if PREACT["preact"] in (path / "package.json").read_text()
    )
    shutil.copytree(installed, moved / "node_modules/preact")
    assert builder_of(moved).build("firefox", None).files == first.files
    assert not any(b"../" in content for content in first.files.values())


def test_every_diagnostic_has_its_place(project):
    files = {
        "a.ts": 'const é = 1; import "./absent";\nimport "left-pad";',
        "b.ts": "\n\nlet b = ;",
        "c.scss": "a {\n  color: $absent }",
    }
    error = failure(project(files, **content("a.ts", "b.ts", css=["c.scss"])))
    assert [(each.code, each.file, each.line, each.column) for each in (error, *error.others)] == [
        ("unresolved-import", "a.ts", 1, 21),
        ("unresolved-import", "a.ts", 2, 8),
        ("syntax-error", "b.ts", 3, 9),
        ("syntax-error", "c.scss", 2, 10),
    ]
    assert "add left-pad to the dependencies" in error.others[0].message


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"vite.config.ts": "crx()"}, "{} has not been built: run its build, or name that as `command`"),
        ({"package.json": package_json(scripts={"build": "tsc && vite build"})}, "`npm install && npm run build`"),
    ],
)
def test_project_with_its_own_bundler_is_told_to_build(project, tmp_path, files, advice):
    assert advice.format(tmp_path / "app") in failure(project({"a.ts": "", **files}, **worker("a.ts"))).message


def test_each_engine_gets_its_own_output_folder(tmp_path, builder_of):
    for name in ("chrome-mv3-dev", "chrome-mv3", "firefox-mv2"):
        write_extension(tmp_path / name, background="")
    builder = builder_of(tmp_path)
    builds = [builder.build(browser, None) for browser in ("chromium", "firefox")]
    assert [build.name for build in builds] == ["chrome-mv3", "firefox-mv2"]
    assert builds[1].source_file("background.js") == "firefox-mv2/background.js"


def test_output_of_another_bundler_is_judged_as_it_is(tmp_path, builder_of):
    write(tmp_path, {"vite.config.js": ""})
    folder = write_extension(tmp_path / "dist", content='import "./chunk.js";', files={"chunk.js": ""})
    assert builder_of(folder, **NO_NODE).build("chromium", None).files == contents(folder)


def test_computed_and_attributed_imports(project):
    files = {
        "a.ts": 'import t from "./t.json" with { type: "json" }; import(`./words/${t.language}.json`);',
        "t.json": '{"language": "en"}',
        "words/en.json": '"an English word"',
    }
    assert b"an English word" in project(files, **worker("a.ts")).build("chromium", None).files["a.js"]


def test_linked_packages_as_pnpm_lays_them_out(project, tmp_path):
    store = "node_modules/.pnpm/ui@1/node_modules"
    files = {
        "a.ts": 'import "ui"; import "./a.scss";',
        "a.scss": '@use "ui/theme";',
        f"{store}/ui/index.js": 'require("inner");',
        f"{store}/ui/_theme.scss": "a { top: 1px }",
        f"{store}/inner/index.js": "alert('inner');",
    }
    builder = project(files, **content("a.ts"))
    (tmp_path / "app/node_modules/ui").symlink_to(".pnpm/ui@1/node_modules/ui")
    build = builder.build("chromium", None)
    assert place_of(build, "a.js", "alert") == (f"{store}/inner/index.js", 1, 1)
    [style] = build.manifest["content_scripts"][0]["css"]
    assert b"top: 1px" in build.files[style] and b"../" not in build.files["a.js"] + build.files[style]
