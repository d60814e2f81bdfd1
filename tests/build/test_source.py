import codecs
import os
import sys
import tempfile
from pathlib import Path

import pytest

from orchestrator.build import limits
from orchestrator.build.source import read_source, write_tree
from orchestrator.errors import BuildError

EXTENSION = {"manifest.json": b"{}", "js/background.js": b"start()"}
PRIVATE_KEY = b"-----BEGIN PRIVATE KEY-----\nnot a real one\n"


def make(folder, files=EXTENSION):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def refusal(path, code):
    with pytest.raises(BuildError) as raised:
        read_source(path)
    assert raised.value.code == code
    assert raised.value.message.isprintable()
    return raised.value.message


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_folder_with_spaces_and_accents_is_read_in_order_and_not_written_to(tmp_path):
    files = {**EXTENSION, "icônes/été 1.png": b"\x89PNG", "a.js": b""}
    folder = make(tmp_path / "mon extension à moi", files)
    source = read_source(folder)
    assert list(source.files.items()) == sorted(files.items())
    assert (source.is_archive, source.prefix, source.notices) == (False, "", ())
    assert contents(folder) == files


def test_manifest_in_src(tmp_path):
    make(tmp_path, {"README.md": b""})
    make(tmp_path / "src")
    source = read_source(tmp_path)
    assert (source.files, source.prefix) == (EXTENSION, "src/")


def test_manifest_at_the_top_wins_over_src(tmp_path):
    make(tmp_path, {"manifest.json": b"top", "src/manifest.json": b"below"})
    assert read_source(tmp_path).files["manifest.json"] == b"top"


@pytest.mark.parametrize("path", [".", "manifest.json", "js/..", "../link"])
def test_other_spellings_of_the_folder(tmp_path, monkeypatch, path):
    (tmp_path / "link").symlink_to("extension")
    monkeypatch.chdir(make(tmp_path / "extension"))
    source = read_source(Path(path))
    monkeypatch.chdir(tmp_path)
    assert source.files == EXTENSION


def test_content_is_read_on_demand(tmp_path):
    source = read_source(make(tmp_path))
    (tmp_path / "manifest.json").write_bytes(b"newer")
    (tmp_path / "js/background.js").unlink()
    assert source.files["manifest.json"] == b"newer"
    assert "js/background.js" in source.files
    assert source.files.get("absent.js") is None
    with pytest.raises(BuildError, match=r"js/background\.js cannot be read"):
        source.files["js/background.js"]


def test_digest_follows_names_and_content_only(tmp_path):
    def digest(name, files):
        return read_source(make(tmp_path / name, {"manifest.json": b"{}", **files})).digest

    plain = digest("plain", {"a": b"bc"})
    assert len(bytes.fromhex(plain)) == 6
    assert digest("littered", {"a": b"bc", ".DS_Store": b"x"}) == plain
    assert len({plain, digest("edited", {"a": b"bd"}), digest("shifted", {"ab": b"c"})}) == 3


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("node_modules/left-pad/index.js", "node_modules"),
        ("js/node_modules/x.js", "node_modules"),
        (".git/config", "version control"),
        (".hg/hgrc", "version control"),
        (".env", "secret"),
        ("js/.env.production", "secret"),
        (".npmrc", "secret"),
        ("key.pem", "private keys"),
        ("signing.KEY", "private keys"),
        ("store.p12", "private keys"),
        ("id_rsa", "private keys"),
        (".orchestrator/devtools.json", "own files"),
        (".out/firefox.zip", "own files"),
        ("orchestrator.toml", "own files"),
        (".venv/bin/activate", "virtual environments"),
        ("any-name/pyvenv.cfg", "virtual environments"),
        (".DS_Store", "editor"),
        ("js/Thumbs.db", "editor"),
        ("js/.background.js.swp", "editor"),
        ("js/background.js~", "editor"),
        ("__pycache__/x.pyc", "editor"),
    ],
)
def test_left_out_with_a_reason(tmp_path, name, word):
    source = read_source(make(tmp_path, {**EXTENSION, name: PRIVATE_KEY}))
    assert source.files == EXTENSION
    assert word in source.left_out(name)
    assert source.left_out(f"/{name}") == source.left_out(f"./{name}") == source.left_out(name)


@pytest.mark.parametrize("name", ["js/background.js", "absent.js", ".env", "node_modules/absent.js", "../x", ""])
def test_no_reason_for_what_is_shipped_or_absent(tmp_path, name):
    source = read_source(make(tmp_path, {**EXTENSION, "node_modules/x.js": b""}))
    assert source.left_out(name) is None


def test_lookalikes_of_excluded_files_are_shipped(tmp_path):
    files = {
        **EXTENSION,
        "env.js": b"",
        "env/index.js": b"",
        "_locales/en/messages.json": b"{}",
        ".well-known/x.json": b"{}",
        "player.swf": b"",
        "root.pem": b"-----BEGIN CERTIFICATE-----",
        "verify.key": b"-----BEGIN PUBLIC KEY-----",
    }
    assert read_source(make(tmp_path, files)).files == files


def test_excluded_folders_are_not_entered(tmp_path):
    make(tmp_path, {**EXTENSION, "node_modules/x.js": b"", "py/pyvenv.cfg": b""})
    os.mkfifo(tmp_path / "node_modules/pipe")
    (tmp_path / "py/python").symlink_to(sys.executable)
    (tmp_path / ".venv").symlink_to(tmp_path.parent)
    assert read_source(tmp_path).files == EXTENSION


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Manifest.json", "rename or copy Manifest.json to manifest.json"),
        ("manifest.json.txt", "rename or copy manifest.json.txt to manifest.json"),
        ("src/manifest.firefox.json", "rename or copy src/manifest.firefox.json to manifest.json"),
        ("package.json", "run the project's own build"),
        ("node_modules/manifest.json", "point at the folder that holds"),
        ("manifest.json/x", "it is not a file"),
    ],
)
def test_no_manifest_says_where_to_point(tmp_path, name, advice):
    assert advice.format(tmp_path) in refusal(make(tmp_path, {name: b"{}"}), "no-manifest")


def test_of_two_extensions_below_neither_is_chosen(tmp_path):
    make(tmp_path, {"one/manifest.json": b"", "two/manifest.json": b""})
    assert refusal(tmp_path, "no-manifest").endswith(f"point at {tmp_path}/one or {tmp_path}/two instead.")


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent", "does not exist"), ("js/background.js", "not an extension"), ("manifest.v3.json", "rename or copy")],
)
def test_path_that_is_no_extension(tmp_path, name, words):
    make(tmp_path, {**EXTENSION, "manifest.v3.json": b"{}"})
    assert words in refusal(tmp_path / name, "no-manifest")


def test_links_inside_are_followed_even_out_of_src(tmp_path):
    make(tmp_path, {"src/manifest.json": b"{}", "art/a.png": b"art", "node_modules/lib/lib.js": b"lib"})
    (tmp_path / "src/icons").symlink_to("../art")
    (tmp_path / "src/vendor").symlink_to("../node_modules/lib")
    (tmp_path / "src/copy.json").symlink_to(tmp_path / "src/manifest.json")
    expected = {"manifest.json": b"{}", "copy.json": b"{}", "icons/a.png": b"art", "vendor/lib.js": b"lib"}
    assert read_source(tmp_path).files == expected


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("x.js", "../other/secret"),
        ("lib", "../other"),
        ("x.js", "../absent"),
        ("license.js", "../absent"),
        ("manifest.json", "../other/secret"),
    ],
)
def test_link_that_leaves_is_refused(tmp_path, link, target):
    make(tmp_path, {"other/secret": b"secret"})
    folder = make(tmp_path / "extension")
    (folder / link).unlink(missing_ok=True)
    (folder / link).symlink_to(target)
    assert f"The link {link} leaves" in refusal(folder, "unsafe-path")


def test_src_that_leaves_is_refused(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/src").symlink_to(make(tmp_path / "other"))
    assert "The link src leaves" in refusal(tmp_path / "project", "unsafe-path")


@pytest.mark.parametrize(
    ("link", "target", "words"),
    [
        ("Sans.TTF", "../outside", "leaves"),
        ("icon.png", "../absent", "leaves"),
        ("CHANGELOG.md", "../outside", "leaves"),
        ("LICENSE", "../outside", "leaves"),
        (".eslintrc.json", "../outside", "leaves"),
        ("tests", "../outside", "leaves"),
        ("gone.js", "absent.js", "does not exist"),
        ("config.txt", ".env", "secret"),
        ("history", ".git", "version control"),
    ],
)
def test_link_left_out_with_a_notice(tmp_path, link, target, words):
    make(tmp_path, {"outside": b"secret"})
    folder = make(tmp_path / "extension", {**EXTENSION, ".env": b"secret", ".git/config": b""})
    (folder / link).symlink_to(target)
    source = read_source(folder)
    assert source.files == EXTENSION
    assert words in source.left_out(link)
    assert source.notices == (f"{link} is left out because {source.left_out(link)}.",)


def test_link_does_not_smuggle_a_private_key(tmp_path):
    make(tmp_path, {**EXTENSION, "key.pem": PRIVATE_KEY})
    (tmp_path / "data.txt").symlink_to("key.pem")
    assert read_source(tmp_path).files == EXTENSION


@pytest.mark.parametrize("links", [{"a": "a"}, {"a": "b", "b": "a"}, {"js/up": ".."}, {"js/a": "../b", "b/c": "../js"}])
def test_link_loop(tmp_path, links):
    make(tmp_path)
    for link, target in links.items():
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(target)
    assert "loop" in refusal(tmp_path, "unsafe-path")


def test_file_swapped_for_a_link_after_listing_is_not_followed(tmp_path):
    make(tmp_path, {"secret": b"secret"})
    source = read_source(make(tmp_path / "extension"))
    (tmp_path / "extension/manifest.json").unlink()
    (tmp_path / "extension/manifest.json").symlink_to("../secret")
    with pytest.raises(BuildError):
        source.files["manifest.json"]


@pytest.mark.parametrize(("pipe", "path"), [("js/pipe", "."), ("pipe.zip", "pipe.zip"), ("key.pem", ".")])
def test_pipe_is_refused_without_being_opened(tmp_path, pipe, path):
    os.mkfifo(make(tmp_path) / pipe)
    assert f"{pipe} is a pipe" in refusal(tmp_path / path, "unreadable")


@pytest.fixture
def ordinary_user_folder():
    """Root reads everything, so the test acts as nobody, outside pytest's folders, which only their owner may enter."""
    user = os.geteuid()
    codecs.lookup("utf-8-sig")  # Nobody may not be able to import the codec.
    os.seteuid(user or 65534)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield make(Path(folder, "extension"))
    finally:
        os.seteuid(user)


def test_read_only_folder(ordinary_user_folder):
    for path in [*ordinary_user_folder.rglob("*"), ordinary_user_folder]:
        path.chmod(0o555)
    assert read_source(ordinary_user_folder).files == EXTENSION


@pytest.mark.parametrize(("name", "label"), [(".", "extension"), ("js", "js/"), ("js/background.js", "background.js")])
def test_no_permission(ordinary_user_folder, name, label):
    (ordinary_user_folder / name).chmod(0)
    assert f"{label} cannot be read (Permission denied)" in refusal(ordinary_user_folder, "unreadable")


def test_size_limit_holds_before_anything_is_read(tmp_path):
    with (make(tmp_path) / "video.webm").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES)
    assert "500 MB" in refusal(tmp_path, "limit-exceeded")


def test_file_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    assert len(read_source(make(tmp_path, {**EXTENSION, ".DS_Store": b""})).files) == 2
    assert "limit of 2 files" in refusal(make(tmp_path, {"third.js": b""}), "limit-exceeded")


def test_links_that_multiply_empty_folders_meet_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 200)
    for level in range(31):
        (make(tmp_path) / f"level{level}").mkdir()
    for level in range(30):
        for link in "ab":
            (tmp_path / f"level{level}" / link).symlink_to(f"../level{level + 1}")
    assert "200 folders" in refusal(tmp_path, "limit-exceeded")


def test_write_tree_replaces_whatever_was_there(tmp_path):
    make(tmp_path, {"stale.js": b"", "old/deep/x.js": b"", "was-file": b"", "was-folder/x": b"", "edited": b"old"})
    files = {"was-file/x": b"1", "was-folder": b"2", "edited": b"new"}
    write_tree(files, tmp_path)
    assert contents(tmp_path) == files
    assert not (tmp_path / "old").exists()


def test_write_tree_leaves_unchanged_files_alone(tmp_path):
    write_tree(EXTENSION, tmp_path / "new/build")
    os.utime(tmp_path / "new/build/js/background.js", (1, 1))
    write_tree({**EXTENSION, "manifest.json": b"[]"}, tmp_path / "new/build")
    assert (tmp_path / "new/build/js/background.js").stat().st_mtime == 1
    assert (tmp_path / "new/build/manifest.json").read_bytes() == b"[]"


def test_write_tree_never_writes_through_a_link(tmp_path):
    theirs = {"soft": b"same", "hard": b"theirs", "folder/x": b"theirs"}
    make(tmp_path / "theirs", theirs)
    build = tmp_path / "build"
    build.mkdir()
    (build / "soft").symlink_to("../theirs/soft")
    (build / "folder").symlink_to("../theirs/folder")
    (build / "hard").hardlink_to(tmp_path / "theirs/hard")
    ours = {"soft": b"same", "hard": b"ours", "folder/x": b"ours"}
    write_tree(ours, build)
    assert (contents(build), contents(tmp_path / "theirs")) == (ours, theirs)
    assert not (build / "soft").is_symlink()


@pytest.mark.parametrize("name", ["../x", "a/../../x", "{}/x"])
def test_write_tree_refuses_a_name_that_leaves(tmp_path, name):
    with pytest.raises(BuildError) as raised:
        write_tree({name.format(tmp_path): b""}, tmp_path / "build")
    assert raised.value.code == "unsafe-path"
    assert contents(tmp_path) == {}
