"""`adapt --diff` and `adapt --out` give the very package that Firefox is judged with."""

import subprocess
from contextlib import closing

import pytest

from orchestrator.build.builder import Builder
from orchestrator.build.source import read_source
from tests.in_process import run_in_process
from tests.support import write_extension


@pytest.fixture
def folder(tmp_path):
    files = {"my page.html": b"<!doctype html>\r\n<script src=a.js></script>\r\n\xc3\xa9", "a.js": ""}
    return write_extension(
        tmp_path / "repo" / "ext",
        "",
        files=files,
        permissions=["sidePanel"],
        side_panel={"default_path": "my page.html"},
    )


def package(folder):
    with closing(Builder(folder, {})) as builder:
        return dict(builder.build("firefox", True).files)


def test_the_patch_applies_at_the_top_of_the_repository(folder):
    wanted = package(folder)
    subprocess.run(["git", "init", "-q"], cwd=folder.parent, check=True)
    patch = run_in_process("adapt", "--diff", cwd=folder).out
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder.parent, check=True)
    assert dict(read_source(folder).files) == wanted


def test_the_folder_is_written_only_where_nothing_is(folder, tmp_path):
    assert run_in_process("adapt", folder, "--out", "port", cwd=tmp_path).code == 0
    assert dict(read_source(tmp_path / "port").files) == package(folder)
    assert run_in_process("adapt", folder, "--out", "repo", cwd=tmp_path).code == 2


def test_a_manifest_written_for_firefox_is_left_as_it_is(tmp_path):
    keys = {"background": {"scripts": ["a.js"]}, "browser_specific_settings": {"gecko": {"id": "a@cases.test"}}}
    write_extension(
        tmp_path, files={"a.js": ""}, manifest=keys, permissions=["storage", "notifications", "contextMenus"]
    )
    ran = run_in_process("adapt", "--diff", cwd=tmp_path)
    assert (ran.out, ran.err) == ("", "Firefox needs no change.\n")
