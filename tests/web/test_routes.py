"""Who may reach the Code tab, and how far it reaches. No browser starts."""

import json
import os
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.in_process import InProcessWorkspace
from tests.support import ROOT, Workspace, eventually, write_extension

SECRET = "outside the workspace's reach"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    top = tmp_path_factory.mktemp("routes")
    (top / "outside.txt").write_text(SECRET)
    folder = write_extension(top / "extension", files={".env": "A=1\n", ".git/config": SECRET, "sub/a.txt": "a"})
    (folder / "out.txt").symlink_to(top / "outside.txt")
    (folder / "up").symlink_to(top)
    (folder / "dangling.txt").symlink_to(top / "new.txt")
    (folder / "state").symlink_to(".orchestrator")
    with InProcessWorkspace(folder) as running:
        yield running


@pytest.fixture(scope="module")
def link(workspace):
    return workspace("code", "--no-browser", "--json").json["url"]


def ask(url, body=None, **headers):
    """The path goes as it is written, dots and all."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET" if body is None else "POST", parts.path, body and json.dumps(body), headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def act(link, name, /, **body):
    return json.loads(ask(f"{link}api/{name}", body).text)


def save(link, path, text, version=None):
    return act(link, "save", files=[{"path": path, "text": text, "version": version}])["outcomes"][0]


def test_the_page_has_a_strict_policy_and_its_editor_has_its_licences(link):
    response = ask(link)
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert response.headers["Referrer-Policy"] == "no-referrer"
    pinned = json.loads((ROOT / "tools" / "editor" / "package.json").read_text())["dependencies"]
    licences = ask(f"{link}static/vendor/LICENSES.txt").text
    assert [name for name, version in pinned.items() if f"== {name} {version} ==" not in licences] == ["esbuild"]


def test_only_the_pages_own_token_opens_it(link, workspace):
    api = json.loads((workspace.folder / ".orchestrator" / "devtools.json").read_text())
    root, token = link.rstrip("/").split("/code/")
    bearer = {"Authorization": f"Bearer {api['token']}"}
    assert act(link, "read", path=".env")["text"] == "A=1\n"
    for url in (
        f"{root}/code/{api['token']}",
        f"{api['url']}/code",
        f"{api['url']}/code/{api['token']}",
        f"{root}/code",
    ):
        assert ask(f"{url}/api/read", {"path": ".env"}, **bearer).status in (401, 404)
    assert ask(f"{api['url']}/user/code-tab", {"env": {}}, **bearer).status == 401
    for name, arguments in {"code": {}, "rewind": {"id": "1"}, "ask": {"prompt": ["hello"]}}.items():
        assert ask(f"{api['url']}/commands/{name}", arguments).status == 403
    assert ask(f"{root}/user/build", {"arguments": {}}, Authorization=f"Bearer {token}").status == 401
    assert ask(link, Origin="http://example.com").status == ask(link, Host="example.com").status == 403
    state = [file for file in (workspace.folder / ".orchestrator").iterdir() if file.is_file()]
    assert not any(token.encode() in file.read_bytes() for file in state)


@pytest.mark.parametrize(
    "path",
    [
        *("../outside.txt", "sub/../../outside.txt", "TOP/outside.txt", "out.txt", "up/outside.txt", "dangling.txt"),
        *(".git/config", ".GIT/config", "sub/.git/new", ".orchestrator/preview.json", "state/preview.json"),
    ],
)
def test_no_route_leaves_the_workspace_or_enters_its_state(link, workspace, path):
    top = workspace.folder.parent
    path = path.replace("TOP", str(top))
    assert act(link, "read", path=path)["error"]["code"] == "not-allowed"
    assert save(link, path, "written")["code"] == "not-allowed"
    assert sorted(os.listdir(top)) == ["extension", "outside.txt"]  # noqa: PTH208
    assert (top / "outside.txt").read_text() == SECRET


def test_a_bad_request_gets_a_clear_refusal(link):
    assert ask(f"{link}static/../routes.py").status == ask(f"{link}static/%2e%2e/routes.py").status == 404
    assert act(link, "run", name="read")["error"]["code"] == "not-found"
    assert act(link, "read", path="a\0b")["error"]["code"] == "not-found"
    assert act(link, "save", files=[{"path": 1}])["error"]["code"] == "bad-arguments"
    assert act(link, "surface", surface="popup")["error"]["code"] == "surface-not-declared"


def test_a_write_after_a_save_leaves_both_in_the_checkpoints(link, workspace):
    file = workspace.folder / "sub" / "a.txt"
    file.write_text("theirs")
    assert save(link, "sub/a.txt", "mine", act(link, "read", path="sub/a.txt")["version"])["saved"]
    mine, theirs = (line.split()[0] for line in workspace("checkpoints").out.splitlines()[:2])
    file.write_text("theirs again")
    for checkpoint, text in ((mine, "mine"), (theirs, "theirs")):
        workspace("restore", checkpoint)
        assert file.read_text() == text


def test_the_browser_is_given_a_link_that_works_once(link, workspace, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(
        f"#!{sys.executable}\nimport sys\nprint('noise')\nopen(sys.argv[0] + '.url', 'w').write(sys.argv[1])"
    )
    browser.chmod(0o700)
    assert Workspace(workspace.folder, BROWSER=browser)("code", "--json").json["opened"]
    given = browser.with_suffix(".url")
    once = eventually(lambda: given.exists() and given.read_text())
    assert once != link
    assert ask(once).headers["Location"] == urlsplit(link).path
    assert ask(once).status == 401


def test_an_empty_folder_opens_and_one_with_no_extension_is_left_alone(tmp_path):
    (tmp_path / "empty").mkdir()
    with InProcessWorkspace(tmp_path / "empty") as empty:
        assert ask(empty("code", "--no-browser").out.strip()).status == 200
    InProcessWorkspace(tmp_path).refused("no-manifest", "code", "--no-browser")
    assert not (tmp_path / ".orchestrator").exists()
