"""Maps as ECMA-426 allows them, and whose functions a bundle holds."""

import json
import string

import pytest

from orchestrator.build.blobs import Blob
from orchestrator.build.functions import authors_functions, bundles_without_a_map
from orchestrator.build.source import read_source
from orchestrator.harness.coverage import Coverage
from orchestrator.notes import Note
from orchestrator.reports.coverage import lcov, map_advice
from orchestrator.verify.source_lines import _with_lines
from tests.build.projects import worker, write
from tests.support import write_extension

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
TWO = "function one() {}\nfunction two() {}\n"
UMD = "(function (g, make) { typeof define === 'function' && define.amd ? define(make) : make(); })(this, () => {});"


def vlq(number):
    rest, text = abs(number) << 1 | (number < 0), ""
    while rest > 31:
        rest, text = rest >> 5, text + DIGITS[rest & 31 | 32]
    return text + DIGITS[rest]


def map_of(sources, *lines, **keys):
    """A segment is a column, then perhaps a source, a line and a column, all from 0."""
    last, written = [0] * 4, []
    for line in lines:
        last[0] = 0
        written.append([])
        for segment in line:
            written[-1].append("".join(vlq(new - old) for new, old in zip(segment, last, strict=False)))
            last[: len(segment)] = segment
    return {"version": 3, "sources": sources, "mappings": ";".join(map(",".join, written)), **keys}


@pytest.fixture
def built(project):
    def build(code, source_map=None, files=None):
        files = {"a.js": code, **({"a.js.map": json.dumps(source_map)} if source_map else {}), **(files or {})}
        return project(files, **worker("a.js")).build("chromium", None)

    return build


def functions_of(build):
    return sorted({one for script in authors_functions(build).values() for one in script.values()})


def names_of(build):
    return [one.name for one in functions_of(build)]


def test_an_index_map(built):
    first, second = map_of(["x.ts"], [(0, 0, 4, 0)]), map_of(["y.ts"], [(2, 0, 7, 1)], [(0, 0, 8, 0)], sourceRoot="lib")
    sections = [{"offset": {"line": 0, "column": column}, "map": one} for column, one in ((0, first), (10, second))]
    build = built("a();\nb();", {"version": 3, "sections": sections})
    assert [build.source_place("a.js", *place) for place in ((1, 10), (1, 11), (1, 13), (2, 1))] == [
        ("x.ts", 5, 1),
        ("a.js", 1, 11),
        ("lib/y.ts", 8, 2),
        ("lib/y.ts", 9, 1),
    ]


def test_unmapped_and_unordered_segments_and_a_source_with_no_name(built):
    build = built("a();", map_of(["x.ts", None], [(20, 0, 9, 0), (5, 0, 1, 0), (10,), (30, 1, 0, 0)]))
    assert [build.source_place("a.js", 1, column)[:2] for column in (1, 6, 11, 21, 31)] == [
        ("a.js", 1),
        ("x.ts", 2),
        ("a.js", 1),
        ("x.ts", 10),
        ("a.js", 1),
    ]


@pytest.mark.parametrize(
    ("ending", "file"),
    [
        ("\n//# sourceMappingURL=m.json\n//# debugId=85314830-023f-4cf1-a267-535f4e37bb17\n", "x.ts"),
        ("\r\n//# sourceMappingURL=m.json\r\n\r\n// built today\r\n", "x.ts"),
        ("//@ sourceMappingURL=m.json?v=2", "x.ts"),
        ("\n//# sourceMappingURL=m.json\nmore();", "a.js"),
        ("`\n//# sourceMappingURL=m.json`", "a.js"),
    ],
)
def test_the_comment_that_names_a_map(built, ending, file):
    build = built(f"a();{ending}", files={"m.json": ")]}'\n" + json.dumps(map_of(["x.ts"], [(0, 0, 0, 0)]))})
    assert build.source_place("a.js", 1, 1)[0] == file


def test_a_map_that_the_package_leaves_out(built):
    build = built("a();", map_of(["x.ts"], [(0, 0, 0, 0)]), {"orchestrator.toml": 'exclude = ["*.map"]'})
    assert "a.js.map" not in build.files and build.source_place("a.js", 1, 1)[0] == "x.ts"


@pytest.mark.parametrize("named", ["", "dist"])
@pytest.mark.parametrize(
    "url",
    [
        "../../src/a.ts",
        "webpack://app/./src/a.ts",
        "webpack:///./a.ts?f00d",
        "src/a.ts",
        "file://{}/src/a.ts",
        "/ci/src/a.ts",
    ],
)
def test_a_source_of_an_output_in_a_subfolder(tmp_path, builder_of, named, url):
    write(tmp_path, {"package.json": '{"scripts": {"build": "webpack"}}', "src/a.ts": "\nfail();\n"})
    files = {"js/a.js": "fail();", "js/a.js.map": json.dumps(map_of([url.format(tmp_path)], [(0, 0, 1, 0)]))}
    write_extension(tmp_path / "dist", files=files, **worker("js/a.js"))
    file, line, _ = builder_of(tmp_path / named).build("chromium", None).source_place("js/a.js", 1, 1)
    assert (file, line) == ("../src/a.ts" if named else "src/a.ts", 2)
    assert (2, "fail();") in _with_lines(Note("", file=file, line=line), read_source(tmp_path / named)).source


@pytest.mark.parametrize(
    ("other", "keys"),
    [
        ("theirs.js", {"ignoreList": [1]}),
        ("theirs.js", {"x_google_ignoreList": [1]}),
        ("lib/editor.js", {"sourcesContent": [None, UMD]}),
        ("webpack://app/webpack/runtime/define property getters", {}),
        ("webpack://app/./node_modules/@codemirror/view/index.js", {}),
        ("\0commonjsHelpers.js", {}),
    ],
)
def test_a_maps_other_sources_are_not_the_authors(built, other, keys):
    assert names_of(built(TWO, map_of(["x.ts", other], [(0, 0, 0, 0)], [(0, 1, 0, 0)], **keys))) == ["one"]


def test_a_helper_with_no_segment_is_not_the_authors(built):
    code = "function before(){}function one(){}function after(){}function two(){}"
    build = built(code, map_of(["x.ts", "y.ts"], [(19, 0, 3, 0), (53, 1, 3, 0)]))
    assert names_of(build) == ["one", "two"]


def test_a_map_of_lines_alone_keeps_each_function_of_a_line(built):
    build = built("go(() => 1, () => 2);", map_of(["x.ts"], [(0, 0, 3, 0)]))
    assert [(one.line, one.column) for one in functions_of(build)] == [(4, 4), (4, 13)]


def test_esbuilds_helpers_and_wrappers_are_not_the_authors(project):
    files = {
        "a.ts": 'import * as all from "./b";\nconsole.log(all, require("./c.cjs"), require("./b"));',
        "b.ts": "export function one() {}",
        "c.cjs": "module.exports = function two() {};",
        "lib.js": UMD,
    }
    build = project(files, **worker("a.ts")).build("chromium", None)
    assert [(one.file, one.name[:3]) for one in functions_of(build)] == [("b.ts", "one"), ("c.cjs", "two")]


def test_a_library_is_known_by_how_it_starts(built):
    files = {"editor/mode.js": f"// Editor, copyright\n{UMD}", "b.js": f"/*! Tiny v1.2.3 */\n{TWO}"}
    assert names_of(built(f"/*! Copyright the author */\n{TWO}", files=files)) == ["one", "two"]


@pytest.mark.parametrize(
    "code",
    [
        '/******/ (() => { // webpackBootstrap\nvar all = {\n/***/ "./node_modules/x/x.js"\n(module) {\n'
        'function theirs() {}\n/***/ },\n/***/ "./src/a.js"\n(module) {\nfunction one() {}\n/***/ }};\n'
        "/******/ function __webpack_require__() {}\n/******/ })();",
        "(() => {\n  var __defProp = () => {};\n  // node_modules/x/x.js\n  function theirs() {}\n"
        "  // src/a.js\n  function one() {}\n})();",
    ],
    ids=["webpack", "esbuild"],
)
def test_a_bundle_with_no_map_is_read_by_its_comments(built, code):
    build = built(code)
    assert (names_of(build), bundles_without_a_map(build)) == (["one"], ["a.js"])


def test_the_advice_is_for_bundles_with_no_map_alone(built):
    minified = "function f(){}" * 300
    build = built(minified, map_of(["x.ts"], [(0, 0, 0, 0)]), {"b.js": minified, "c.js": minified, "plain.js": TWO})
    coverage = Coverage(without_a_map=frozenset(bundles_without_a_map(build)))
    assert map_advice([coverage, coverage]).startswith("b.js and 1 more have no source map")
    assert map_advice([Coverage()]) is None


def test_a_map_is_read_once_however_many_functions_there_are(built):
    build = built("function f(){}" * 50, map_of(["x.ts"], [(14 * n, 0, n, 0) for n in range(50)]))
    blobs, reads = build.compiled.files.blobs, []
    content = blobs["a.js.map"].read()
    blobs["a.js.map"] = Blob(b"", lambda: reads.append(1) or content)
    assert (len(functions_of(build)), len(reads)) == (50, 1)


def test_a_script_longer_than_one_part_of_the_parser(built):
    code = "".join(f'const é{n} = () => {{ "{"😀" * 500}"; }};\n' for n in range(400))
    assert names_of(built(code)) == [f"é{n}" for n in range(400)]


def test_lcov_misses_no_line_that_may_have_run(built):
    code = """function ran() {} function idle() {} ran();
function never() {}
listen(() => {
  // Never called.
  work();
});
listen(() => 1);
"""
    functions = functions_of(built(code))
    record = lcov([(".", Coverage(frozenset(functions), frozenset(functions[:1])))])
    assert record.endswith("FNF:5\nFNH:1\nDA:1,1\nDA:2,0\nDA:5,0\nLF:3\nLH:1\nend_of_record\n")
