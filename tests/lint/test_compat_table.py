import json
import subprocess
import sys
import zipfile

from tests.support import ROOT

SCHEMA = {
    "namespace": "alarms",
    "permissions": ["alarms"],
    "functions": [{"name": "get"}, {"name": "old", "max_manifest_version": 2}, {"name": "no", "unsupported": True}],
}


def feature(chrome, firefox, **members):
    support = {"chrome": {"version_added": chrome}, "firefox": [{"version_added": firefox}]}
    return {"__compat": {"support": support}, **members}


def test_the_table_joins_mdn_and_firefoxs_schemas(tmp_path):
    (tmp_path / "browser").mkdir()
    (tmp_path / "application.ini").write_text("[App]\nVersion=140.1\n")
    zipfile.ZipFile(tmp_path / "browser" / "omni.ja", "w").close()
    with zipfile.ZipFile(tmp_path / "omni.ja", "w") as omni:
        omni.writestr("chrome/toolkit/content/extensions/schemas/alarms.json", f"// Licence\n{json.dumps([SCHEMA])}")
    alarms = feature("22", "45", Alarm=feature("22", "45"), no=feature("≤30", False), later=feature(False, "150"))
    data = {"__meta": {"version": "1.0"}, "webextensions": {"api": {"alarms": alarms, "menus": {}}}}
    (tmp_path / "data.json").write_text(json.dumps(data))
    tool = [sys.executable, ROOT / "tools" / "compat_table.py"]
    subprocess.run([*tool, tmp_path / "data.json", tmp_path, "--output", tmp_path / "table.json"], check=True)
    table = json.loads((tmp_path / "table.json").read_text())
    assert "MDN browser-compat-data 1.0" in table["credit"]
    assert {name: row for name, row in table["apis"].items() if name.startswith("alarms")} == {
        "alarms": {"chromium": 22, "firefox": 45, "needs": ["alarms"], "complete": True},
        "alarms.get": {"firefox": True},
        "alarms.later": {"chromium": False, "firefox": 150},
        "alarms.no": {"chromium": True, "firefox": False},
        "alarms.old": {"firefox": True, "firefox_manifest": 2},
    }
