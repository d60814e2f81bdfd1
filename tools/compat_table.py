"""Writes manifest_adapters/compat.json from MDN's browser-compat-data and the schemas inside a Firefox.

python tools/compat_table.py DATA_JSON FIREFOX
"""

import argparse
import configparser
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TABLE = Path(__file__).parent.parent / "manifest_adapters" / "compat.json"

_SCHEMA_FILE = re.compile(r"chrome/(toolkit/content/extensions|browser/content/browser)/schemas/\w+\.json")
_NOT_NAMESPACES = {
    "contentScriptGlobalScope",
    "events",
    "experiments",
    "extensionTypes",
    "manifest",
    "test",
    "types",
    "userScripts_legacy",
}
# Where a real Chromium contradicts MDN.
_IN_CHROMIUM = {"menus": False} | dict.fromkeys(
    ("clipboard", "clipboard.setImageData", "proxy", "proxy.settings"), True
)
_GONE_IN_VERSION_3 = re.compile(
    r"extension\.(getExtensionTabs|onRequest|onRequestExternal|sendRequest)"
    r"|tabs\.(getAllInWindow|getSelected|on(Active|Highlight|Selection)Changed|sendRequest)"
)


def firefox_schemas(folder: Path) -> Iterator[Json]:
    for archive in (folder / "omni.ja", folder / "browser" / "omni.ja"):
        with zipfile.ZipFile(archive) as omni:
            for name in sorted(filter(_SCHEMA_FILE.fullmatch, omni.namelist())):
                # Each file opens with its licence, as a comment.
                yield from json.loads(re.sub(r"\A.*?^(?=\[)", "", omni.read(name).decode(), flags=re.S | re.M))


def firefox_rows(schemas: list[Json]) -> dict[str, Json]:
    rows: dict[str, Json] = {}
    for schema in schemas:
        namespace = schema["namespace"]
        if namespace in _NOT_NAMESPACES:
            continue
        parts = [schema, *(other for other in schemas if other["namespace"] == schema.get("$import"))]
        found = [(namespace, {**_row(schema), "complete": True})]
        for path, row in found + [member for part in parts for member in _members(namespace, part)]:
            # A name that is declared once for each manifest version keeps only what the two share.
            rows[path] = {key: value for key, value in row.items() if rows.get(path, row).get(key) == value}
    return rows


def _members(holder: str, schema: Json) -> Iterator[tuple[str, Json]]:
    types = {each["id"]: each for each in schema.get("types", []) if "id" in each}
    yield from ((f"{holder}.{name}", _row(each)) for name, each in types.items() if "enum" in each)
    for member in [*schema.get("functions", []), *schema.get("events", [])]:
        if not member.get("unsupported"):
            yield f"{holder}.{member['name']}", _row(member)
    for name, member in schema.get("properties", {}).items():
        if member.get("unsupported"):
            continue
        kind = types.get(member.get("$ref"), {})
        if "functions" in kind:
            yield f"{holder}.{name}", _row(member)
            yield from _members(f"{holder}.{name}", kind)
        else:
            yield f"{holder}.{name}", {**_row(member), "value": True}


def _row(declared: Json) -> Json:
    row: Json = {"firefox": True}
    # Host access is granted at run time too, so a manifest cannot show that it is missing.
    if (needs := declared.get("permissions")) and "<all_urls>" not in needs:
        row["needs"] = needs
    if only := declared.get("max_manifest_version") or declared.get("min_manifest_version"):
        row["firefox_manifest"] = only
    return row


def mdn_features(api: Json) -> Iterator[tuple[str, Json]]:
    """Each name that code can reach. MDN lists types and parameters in the same tree."""
    for namespace, tree in {**api, "contextMenus": api["menus"]}.items():
        if namespace in _NOT_NAMESPACES:
            continue
        yield namespace, tree
        for name, member in _reachable(tree):
            yield f"{namespace}.{name}", member
            if namespace in ("devtools", "privacy", "storage") and not name.startswith("on"):
                yield from ((f"{namespace}.{name}.{inner}", each) for inner, each in _reachable(member))


def _reachable(tree: Json) -> list[tuple[str, Json]]:
    return [(name, each) for name, each in tree.items() if re.fullmatch(r"[a-z][A-Za-z0-9]*|[A-Z][A-Z_]+", name)]


def _statement(feature: Json, browser: str) -> Json:
    support = feature.get("__compat", {}).get("support", {}).get(browser, {})
    statement: Json = support[0] if isinstance(support, list) else support
    return statement


def _since(statement: Json) -> int | bool | None:
    added = statement.get("version_added")
    if added is False or "version_removed" in statement:
        return False
    if not isinstance(added, str) or added == "preview" or "flags" in statement:
        return None
    return int(added.partition(".")[0]) if added[0].isdigit() else True


def flatten(api: Json, schemas: list[Json], firefox_version: int) -> dict[str, Json]:
    rows = firefox_rows(schemas)
    for path, feature in mdn_features(api):
        row = rows.setdefault(path, {})
        in_chromium, in_firefox = _statement(feature, "chrome"), _since(_statement(feature, "firefox"))
        if (since := _IN_CHROMIUM.get(path, _since(in_chromium))) is not None:
            row["chromium"] = since
        if only := re.search(r"Available for use (?:in|with) Manifest V(\d) only", str(in_chromium.get("notes"))):
            row["chromium_manifest"] = int(only[1])
        elif _GONE_IN_VERSION_3.fullmatch(path):
            row["chromium_manifest"] = 2
        elif row.get("chromium") and "firefox_manifest" in row:
            # MDN notes only some of what version 3 added or took away, in which Firefox followed Chromium.
            row["chromium_manifest"] = row["firefox_manifest"]
        # The schemas say what this Firefox has. MDN adds since when, and what a later one brings.
        if in_firefox and (in_firefox > firefox_version) != ("firefox" in row):
            row["firefox"] = in_firefox
        elif in_firefox is False:
            row.setdefault("firefox", False)
    return {path: row for path, row in sorted(rows.items()) if row}


def table_text(data: Json, firefox: Path) -> str:
    about = configparser.ConfigParser(interpolation=None)
    about.read_string((firefox / "application.ini").read_text())
    version = int(about["App"]["Version"].partition(".")[0])
    apis = flatten(data["webextensions"]["api"], list(firefox_schemas(firefox)), version)
    credit = (
        f"Written by tools/compat_table.py from MDN browser-compat-data {data['__meta']['version']} "
        f"(CC0, by MDN's contributors) and the API schemas of Firefox {version}."
    )
    rows = ",\n".join(f"{json.dumps(path)}:{json.dumps(row, separators=(',', ':'))}" for path, row in apis.items())
    return f'{{"credit":{json.dumps(credit)},\n"firefox_version":{version},\n"apis":{{\n{rows}\n}}}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="data.json of the npm package @mdn/browser-compat-data")
    parser.add_argument("firefox", type=Path, help="Firefox's program, or the folder that holds it and omni.ja")
    parser.add_argument("--output", type=Path, default=TABLE)
    arguments = parser.parse_args()
    firefox = arguments.firefox.resolve()
    text = table_text(json.loads(arguments.data.read_bytes()), firefox if firefox.is_dir() else firefox.parent)
    arguments.output.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
