"""What must not leave the workspace in a zip, and `download --list`."""

import base64
import hashlib
import json
import zipfile

import pytest

from orchestrator.release.credentials import credentials_in
from tests.in_process import run_in_process
from tests.support import write_extension


def noise(length):
    """Made here, so that no scanner finds a key in this file."""
    text = base64.b64encode(hashlib.shake_128(b"seed").digest(2 * length)).decode()
    return "".join(filter(str.isalnum, text))[:length]


def token(role):
    claims = base64.urlsafe_b64encode(json.dumps({"role": role, "iat": 1}).encode()).decode().rstrip("=")
    return f"eyJ{noise(20)}.{claims}.{noise(43)}"


BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
GITHUB = f"ghp_{noise(36)}"
AWS_ID = "AKIA" + "QWERTYUIOPASDFGH"


@pytest.mark.parametrize(
    "text",
    [
        f"{BEGIN}\n{noise(64)}\n{END}",
        f'{{"private_key": "{BEGIN}\\n{noise(64)}\\n"}}',
        f'key = "{BEGIN}\\n" +\n  "{noise(64)}"',
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n{noise(64)}",
        f'"{GITHUB}"',
        f"sk-ant-api03-{noise(95)}",
        f"Bearer sk-proj-{noise(120)}",
        f"sk_live_{noise(24)}",
        f"GOCSPX-{noise(28)}",
        f"aws_secret_access_key = {noise(40)}",
        f'new Client("{AWS_ID}", "{noise(40)}")',
        f"mongodb+srv://app:{noise(16)}@cluster0.abc.mongodb.net",
        token("service_role"),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_private_credential_is_found_at_its_line(text, encoding):
    assert [found.line for found in credentials_in(f"// one\r\n{text}".encode(encoding))] == [2]


@pytest.mark.parametrize(
    "text",
    [
        f'apiKey: "AIza{noise(35)}"',
        f'"key": "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A{noise(360)}"',
        f'if (pem.startsWith("{BEGIN}")) return "{BEGIN}\\n" + body + "\\n{END}"',
        f"-----BEGIN PUBLIC KEY-----\n{noise(64)}",
        f"pk_live_{noise(24)}",
        f'placeholder="ghp_{"x" * 36}"',
        f"https://a.test/x?X-Amz-Credential={AWS_ID}&X-Amz-Signature={'ab12' * 16}",
        f'class="task-admin-{"list-" * 10}"',
        "postgres://user:password@localhost/db",
        token("anon"),
    ],
    ids=range(10),
)
def test_what_is_public_is_not(text):
    assert credentials_in(text.encode()) == []


def names_in(folder, ran):
    return zipfile.ZipFile(folder / ran.json["files"][0]["path"]).namelist()


@pytest.mark.parametrize(
    "words",
    [["download"], ["download", "source"], ["download", "--list"], ["share"], ["publish", "--store", "chrome", "--dry-run"]],
    ids=" ".join,
)  # fmt: skip
def test_a_secret_is_refused_by_file_and_line_and_never_shown(tmp_path, words):
    write_extension(tmp_path, f'// The token\nconst token = "{GITHUB}"')
    ran = run_in_process("-C", tmp_path, *words, "--json")
    assert (ran.code, ran.json["error"]["code"]) == (1, "secret-in-package")
    assert "background.js:2 holds a GitHub token" in ran.err
    assert GITHUB[4:12] not in ran.out + ran.err and not (tmp_path / ".out").exists()


@pytest.mark.parametrize("kind", ["dist", "source"])
@pytest.mark.parametrize(("pattern", "code"), [("lib/key.js", 0), ("key*.js", 0), ("lib/**", 1), ("lib", 1)])
def test_only_its_own_name_lets_a_secret_through(tmp_path, kind, pattern, code):
    write_extension(tmp_path, "", files={"lib/key.js": f'"{GITHUB}"', "orchestrator.toml": f'include = ["{pattern}"]'})
    assert run_in_process("-C", tmp_path, "download", kind).code == code


def test_a_secret_in_a_bundle_is_named_where_it_was_written(tmp_path):
    files = {"key.ts": f'\n\nexport const key = "{GITHUB}"', ".gitignore": "key.ts"}
    write_extension(tmp_path, 'import { key } from "./key"; console.log(key)', files=files)
    assert "key.ts:3 holds" in run_in_process("-C", tmp_path, "download").err
    (tmp_path / "orchestrator.toml").write_text('include = ["key.ts"]')
    assert run_in_process("-C", tmp_path, "download").code == 0


@pytest.mark.parametrize("ignored", ["", ".output\nnotes.txt"])
def test_the_source_zip_lacks_what_was_built_ignored_or_ours(tmp_path, ignored):
    write_extension(tmp_path / ".output" / "chrome-mv3", f'"{GITHUB}"')
    wanted = {"package.json": '{"scripts": {"build": "wxt build"}}', ".gitignore": ignored, ".babelrc": ""}
    wanted |= dict.fromkeys(["build/icons.js", "tests/a.test.ts", "wxt.config.ts", *["notes.txt"] * (not ignored)], "")
    spare = dict.fromkeys(["notes.txt", ".wxt/types.d.ts", ".netrc", ".aws/credentials", "old.zip", "art/a.psd"], "")
    spare |= {"tests/login": "preview-type #p hunter2222", "orchestrator.toml": 'exclude = ["art"]'}
    for name, text in (spare | wanted).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert names_in(tmp_path, run_in_process("-C", tmp_path, "download", "source", "--json")) == sorted(wanted)


def test_the_source_zip_keeps_a_manifest_that_is_written_in_dist(tmp_path):
    write_extension(tmp_path / "dist", "")
    (tmp_path / "package.json").write_text('{"scripts": {"build": "webpack"}}')
    (tmp_path / ".gitignore").write_text("dist/*.js")
    ran = run_in_process("-C", tmp_path, "download", "source", "--json")
    assert names_in(tmp_path, ran) == [".gitignore", "dist/manifest.json", "package.json"]


def test_the_source_zip_says_that_it_lacks_an_ignored_file_of_the_package(tmp_path):
    write_extension(tmp_path, 'importScripts("config.js")', files={"config.js": "", ".gitignore": "config.js"})
    ran = run_in_process("-C", tmp_path, "download", "source", "--json")
    assert "config.js" not in names_in(tmp_path, ran) and "lacks them: config.js" in ran.err


@pytest.mark.parametrize("kind", ["dist", "source"])
def test_the_list_is_what_would_be_zipped_and_writes_nothing(tmp_path, kind):
    files = {".gitignore": "notes.txt", "notes.txt": "", "node_modules/a/a.js": "", ".env": ""}
    write_extension(tmp_path, "", files=files)
    before = sorted(tmp_path.rglob("*"))
    rows = run_in_process("-C", tmp_path, "download", kind, "--list", "--json").json["files"]
    text = run_in_process("-C", tmp_path, "download", kind, "--list").out
    assert sorted(tmp_path.rglob("*")) == before
    assert "\n  background.js\n" in text and "\n  notes.txt: git ignores it" in text
    run_in_process("-C", tmp_path, "download", kind)
    for row in rows:
        assert row["contents"] == zipfile.ZipFile(tmp_path / row["path"]).namelist()
        assert {"notes.txt", "node_modules/", ".env"} <= {one["file"] for one in row["left_out"]}


def test_download_warns_of_a_file_that_is_named_and_left_out(tmp_path):
    files = {"a.json": "", "orchestrator.toml": 'exclude = ["a.json"]'}
    write_extension(tmp_path, 'onclick = () => fetch("a.json")', files=files)
    assert "background.js names a.json, which is left out because" in run_in_process("-C", tmp_path, "download").err
