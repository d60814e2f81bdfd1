import base64
import json

import pytest

from tests.build.projects import place_of, worker

# Line 1 comes from line 5 of the first source and, from column 11, line 8 of the second. Line 2 is from line 9 of that.
MAPPINGS = "AAIA,UCGE;AACF"


@pytest.mark.parametrize("inline", [False, True])
def test_map_that_a_bundler_shipped(project, inline):
    text = json.dumps(
        {"version": 3, "sources": ["../src/a.ts", "webpack://@scope/app/./src/b.ts"], "mappings": MAPPINGS}
    )
    url = "data:application/json;base64," + base64.b64encode(text.encode()).decode() if inline else "maps.json"
    files = {"js/a.js": f"first();  second();\nthird();\n//# sourceMappingURL={url}\n", "js/maps.json": text}
    build = project(files, **worker("js/a.js")).build("chromium", None)
    assert build.source_place("js/a.js", 1, 3) == ("src/a.ts", 5, 1)
    assert build.source_place("js/a.js", 1, 12) == ("src/b.ts", 8, 3)
    assert build.source_place("js/a.js", 2, None) == ("src/b.ts", 9, None)
    assert build.source_place("js/a.js", 1, None) == ("js/a.js", 1, None)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"sources": [1], "mappings": "AAAA"}', '{"sources": [], "mappings": "AAAA,!"}']
)
def test_malformed_map_leaves_the_place_as_it_is(project, text):
    build = project({"background.js.map": text}, background="a();").build("chromium", None)
    assert build.source_place("background.js", 1, 2) == ("background.js", 1, 2)


def test_compiled_script_and_firefoxs_copy_of_it(project):
    files = {
        "a.ts": 'importScripts("b.ts");',
        "b.ts": "type A = 1;\n\nconst b: A = fail();\nif (b) {\n\n    other();\n}",
    }
    build = project(files, **worker("a.ts")).build("firefox", None)
    [copy] = build.origins
    assert place_of(build, "b.js", "fail") == place_of(build, copy, "fail") == ("b.ts", 3, 14)
    line = build.files["b.js"].split(b"\n").index(b"  other();") + 1
    assert build.source_place(copy, line, None) == ("b.ts", 6, None)
