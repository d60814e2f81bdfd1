import io
import stat
import struct
import tempfile
import warnings
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from orchestrator.build import limits
from orchestrator.build.source import read_source, write_tree
from orchestrator.errors import BuildError

EXTENSION = {"manifest.json": b"{}", "js/background.js": b"start();" * 20}
CRX2 = b"Cr24" + struct.pack("<III", 2, 3, 4) + b"keysign"
CRX3 = b"Cr24" + struct.pack("<II", 3, 9) + b"PK\x03\x04proof"
INDEX_ENTRY = b"PK\x01\x02"
# In the index, the lengths of the name and the extra field come right before that of the comment.
FIRST_LENGTHS = struct.pack("<HH", len("manifest.json"), 0)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def zipped(entries, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for name, content in entries.items() if isinstance(entries, dict) else entries:
            archive.writestr(name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


def with_last_entry(data, *, flags=None, crc=None, size=None):
    """Rewrites what the archive's index says of its last entry."""
    patched = bytearray(data)
    for layout, offset, value in (("<H", 8, flags), ("<I", 16, crc), ("<I", 24, size)):
        if value is not None:
            struct.pack_into(layout, patched, data.rindex(INDEX_ENTRY) + offset, value)
    return bytes(patched)


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def read(data, name="extension.zip"):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        return read_source(Path(folder, name))


def refusal(data, code):
    with pytest.raises(BuildError) as raised:
        read(data)
    assert raised.value.code == code
    assert raised.value.message.isprintable()
    return raised.value.message


@pytest.mark.parametrize(
    ("name", "header"), [("a.zip", b""), ("mon été.XPI", b""), ("a.crx", CRX2), ("a.crx", CRX3), ("a.zip", CRX3)]
)
def test_kinds_of_archive(name, header):
    source = read(header + zipped(EXTENSION), name)
    assert (source.files, source.is_archive, source.prefix, source.notices) == (EXTENSION, True, "", ())


def test_folder_named_like_an_archive(tmp_path):
    write_tree(EXTENSION, tmp_path / "unpacked.xpi")
    assert not read_source(tmp_path / "unpacked.xpi").is_archive


def test_zip_made_by_finder():
    entries = {"mine/": b"", "__MACOSX/mine/._manifest.json": b"x", **{f"mine/{k}": v for k, v in EXTENSION.items()}}
    source = read(zipped(entries))
    assert source.files == EXTENSION
    assert "zip the folder's contents" in source.notices[0]
    assert source.left_out("__MACOSX/mine/._manifest.json")
    assert source.left_out("absent.js") is None


def test_backslashes_and_dots_in_names():
    entries = {"./": b"", "./manifest.json": b"{}", "js\\": b"", "js\\background.js": EXTENSION["js/background.js"]}
    assert read(zipped(entries)).files == EXTENSION


def test_utf8_name_without_the_utf8_flag():
    data = zipped({**EXTENSION, "XXtXX.js": b"x"}).replace(b"XXtXX", "été".encode())
    assert read(data).files["été.js"] == b"x"


def test_name_in_a_legacy_encoding():
    data = zipped({**EXTENSION, "XtX.js": b"x"}).replace(b"XtX", "été".encode("cp437"))
    assert "not UTF-8" in refusal(data, "bad-archive")


def test_archive_is_judged_as_it_ships_but_secrets_are_noticed():
    files = {**EXTENSION, "node_modules/x.js": b"", ".DS_Store": b"", ".env": b"", "key.pem": b"PRIVATE KEY"}
    source = read(zipped(files))
    assert source.files == files
    assert [notice.split(",")[0] for notice in source.notices] == [
        "The archive ships .env",
        "The archive ships key.pem",
    ]


def test_archive_rebuilt_after_reading_does_not_mix_in(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(EXTENSION))
    source = read_source(tmp_path / "a.zip")
    (tmp_path / "b.zip").write_bytes(zipped({"manifest.json": b"newer"}))
    (tmp_path / "b.zip").replace(tmp_path / "a.zip")
    assert source.files == EXTENSION


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ([], "pack the contents"),
        (["repo/src/manifest.json", "repo/README.md"], "unpack it and point at repo/src/"),
        (["a/manifest.json", "b/manifest.json"], "point at a/ or b/"),
        (["MANIFEST.JSON"], "rename MANIFEST.JSON"),
    ],
)
def test_no_manifest(names, advice):
    assert advice in refusal(zipped(dict.fromkeys(names, b"")), "no-manifest")


@pytest.mark.parametrize(
    "name", ["../x", "a/../../x", "..\\x", "/x", "C:\\x", "\\\\host\\x", "../", "__MACOSX/../../x"]
)
def test_entry_that_leaves(name):
    assert "leaves" in refusal(zipped({**EXTENSION, name: b""}), "unsafe-path")


@pytest.mark.parametrize("target", [b"../../secret", b"/secret"])
def test_link_that_leaves(target):
    assert "js/x.js" in refusal(zipped({**EXTENSION, link("js/x.js"): target}), "unsafe-path")


def test_link_inside_stays_the_plain_file_that_browsers_make_of_it():
    source = read(zipped({**EXTENSION, link("js/x.js"): b"../manifest.json"}))
    assert source.files["js/x.js"] == b"../manifest.json"
    assert "stored as a link" in source.notices[0]


BAD_ARCHIVES = {
    "empty": (b"", "not a complete zip"),
    "error page": (b"<html>Not found</html>", "not a complete zip"),
    "header alone": (CRX3, "not a complete zip"),
    "truncated": (zipped(EXTENSION)[:-30], "not a complete zip"),
    "checksum": (with_last_entry(zipped(EXTENSION), crc=1), "corrupt at js/background.js"),
    "encrypted": (with_last_entry(zipped(EXTENSION), flags=1), "without a password"),
    "hidden entry": (zipped(EXTENSION).replace(FIRST_LENGTHS + b"\0", FIRST_LENGTHS + b"\xff"), "corrupt index"),
    "bzip2": (zipped(EXTENSION, zipfile.ZIP_BZIP2), "Deflate"),
    "duplicate": (zipped([*EXTENSION.items(), ("manifest.json", b"[]")]), "manifest.json twice"),
    "two spellings": (zipped({**EXTENSION, "js\\background.js": b""}), "js/background.js twice"),
    "clash": (zipped({**EXTENSION, "js": b""}), "js both as a file and as a folder"),
    "long name": (zipped({**EXTENSION, "x" * 256: b""}), "no disk accepts"),
    "nul": (zipped({**EXTENSION, "a?b": b""}).replace(b"a?b", b"a\0b"), "no disk accepts"),
    "understated": (with_last_entry(zipped(EXTENSION), size=8), "js/background.js"),
    "forged": (with_last_entry(zipped(EXTENSION), size=8, crc=zlib.crc32(b"start();")), "js/background.js"),
    "overstated": (with_last_entry(zipped(EXTENSION), size=999), "false size"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_bad_archive(case):
    data, words = BAD_ARCHIVES[case]
    assert words in refusal(data, "bad-archive")


def test_stated_size_past_the_limit():
    assert "500 MB" in refusal(with_last_entry(zipped(EXTENSION), size=limits.MAX_BYTES), "limit-exceeded")


def test_too_many_files():
    entries = {"manifest.json": b"{}", **{str(number): b"" for number in range(limits.MAX_FILES)}}
    assert "20,000 files" in refusal(zipped(entries, zipfile.ZIP_STORED), "limit-exceeded")


def test_huge_index_is_refused_unparsed():
    index = bytes(20_000_000)
    end = struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(index), 0, 0)
    assert "20,000 files" in refusal(index + end, "limit-exceeded")


folder_names = st.text("abé文 _", min_size=1, max_size=3)
paths = st.builds(
    lambda folders, stem: "/".join([*folders, f"{stem}.js"]), st.lists(folder_names, max_size=3), folder_names
)
extensions = st.dictionaries(paths, st.binary(max_size=40), max_size=6).map(lambda files: {**files, **EXTENSION})


@seeded
@given(extensions, st.sampled_from([b"", CRX2, CRX3]), st.sampled_from(["", "top/", "./"]), st.sampled_from("/\\"))
def test_any_zip_of_a_folder_reads_as_the_folder(files, header, top, separator):
    packed = read(header + zipped({(top + name).replace("/", separator): data for name, data in files.items()}))
    assert list(packed.files.items()) == sorted(files.items())
    with tempfile.TemporaryDirectory() as folder:
        write_tree(packed.files, Path(folder))
        assert read_source(Path(folder)).digest == packed.digest


@seeded
@given(
    st.lists(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "C:", "\n"]), min_size=1, max_size=6).map("".join))
)
@example(["."])
def test_no_name_is_written_outside(names):
    try:
        source = read(zipped([*EXTENSION.items(), *((name, b"x") for name in names)]))
    except BuildError as error:
        assert error.code in ("unsafe-path", "bad-archive")
        return
    with tempfile.TemporaryDirectory() as scratch:
        build = Path(scratch, "1/2/3/build")
        write_tree(source.files, build)
        written = {path for path in Path(scratch).rglob("*") if path.is_file()}
        assert written == {build / name for name in source.files}


INTACT = zipped(EXTENSION)


@settings(seeded, max_examples=600)
@given(
    st.dictionaries(st.integers(0, len(INTACT) - 1), st.integers(0, 255), max_size=4), st.sampled_from([0, 0, 1, 40])
)
def test_damage_gives_a_refusal_or_the_true_content(changes, cut):
    damaged = bytes(changes.get(offset, byte) for offset, byte in enumerate(INTACT[: len(INTACT) - cut]))
    try:
        source = read(damaged)
    except BuildError as error:
        assert error.message.isprintable()
    else:
        assert set(source.files.values()) <= set(EXTENSION.values())
