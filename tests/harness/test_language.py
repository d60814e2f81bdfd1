"""`--locale` and `--color-scheme` reach every realm, in both browsers."""

import json

import pytest

from tests.support import ENGINES, run, write_extension

SEEN = """const seen = [chrome.i18n.getMessage("hello"), chrome.i18n.getMessage("bye"), chrome.i18n.getMessage("only"),
  chrome.i18n.getUILanguage(), navigator.language, chrome.i18n.getMessage("@@ui_locale").replace("-", "_")];"""
IN_A_PAGE = 'seen.push(matchMedia("(prefers-color-scheme: dark)").matches);'


def messages(**texts):
    return json.dumps({name: {"message": text} for name, text in texts.items()})


@pytest.fixture
def extension(tmp_path):
    return write_extension(
        tmp_path / "greeter",
        SEEN + "chrome.storage.local.set({background: seen});",
        SEEN + IN_A_PAGE + "chrome.storage.local.set({content: seen});",
        SEEN + IN_A_PAGE + "chrome.storage.local.set({popup: seen, number: (1234.5).toLocaleString()});",
        {
            "_locales/en/messages.json": messages(hello="Hello", bye="Bye", only="English"),
            "_locales/pt/messages.json": messages(hello="Olá", bye="Adeus"),
            "_locales/pt_BR/messages.json": messages(bye="Tchau"),
        },
        default_locale="en",
    )


@pytest.mark.browser
def test_the_flags_reach_every_realm(extension):
    engines = run("verify", extension, "--locale", "pt_br", "--color-scheme", "dark", "--json").engines
    seen = ["Olá", "Tchau", "English", "pt-BR", "pt-BR", "pt_BR"]
    for engine in ENGINES:
        wanted = {"background": seen, "content": [*seen, True], "popup": [*seen, True], "number": "1.234,5"}
        assert engines[engine]["storage"]["local"] == wanted, engine


@pytest.mark.browser
def test_a_scenario_can_change_them(extension):
    lines = [
        "expect-storage content.0 Hello",
        "expect-storage content.6 false",
        "preview-navigate --locale pt --color-scheme dark",
        "expect-storage content.1 Adeus",
        "expect-storage content.6 true",
    ]
    (extension.parent / "steps.txt").write_text("\n".join(lines))
    ran = run("verify", "greeter", "--scenario", "steps.txt", cwd=extension.parent)
    assert ran.code == 0, ran.out


def test_a_bad_tag_is_wrong_usage(extension):
    ran = run("verify", extension, "--locale", "german please")
    assert (ran.code, "such as de or pt-BR" in ran.err) == (2, True)
