import pytest

from orchestrator.errors import UsageError
from orchestrator.workspace.settings import Settings, load_settings


def load(tmp_path, toml, env=None, **flags):
    (tmp_path / "orchestrator.toml").write_bytes(toml if isinstance(toml, bytes) else toml.encode())
    return load_settings(tmp_path, env or {}, **flags)


def test_a_flag_beats_a_variable_beats_the_file_beats_the_default(tmp_path):
    env = {"ORCHESTRATOR_SETTLE": "2", "ORCHESTRATOR_STRICT": "yes", "ORCHESTRATOR_ADAPT": ""}
    settings = load(tmp_path, 'settle = 1\nstrict = false\nengine = "firefox"', env, settle=5, engine=None)
    assert settings == Settings(settle=5, strict=True, engine="firefox")
    assert load(tmp_path, "strict = true", strict=False).strict is False


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    text = '# Réglages\nignore-errors = ["é"]\nopen = "Content, popup"\n'
    expected = Settings(ignore_errors=("é",), open=("content", "popup"))
    assert load(tmp_path, text) == load(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig")) == expected


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("setle = 1", "did you mean settle"),
        ("settle = nan", "number of seconds"),
        ("settle = true", "number of seconds"),
        ('ignore_errors = [""]', "none empty"),
        ("settle = = 1", "line 1"),
        ("settle = 1".encode("utf-16"), "UTF-8"),
        ('firefox = "/bin/sh"', "neither name a program"),
        ("online = true", "nor open the network"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, toml, words):
    with pytest.raises(UsageError, match=words):
        load(tmp_path, toml)
