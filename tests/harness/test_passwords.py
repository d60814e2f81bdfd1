import json

import pytest

from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.passwords import Passwords


@pytest.mark.parametrize("password", ["plain-secret", "it's\\a-secret", "both'and\"secret", "a\tsecret"])
def test_a_password_is_hidden_however_a_line_quotes_it(password):
    passwords = Passwords()
    passwords.add(password)
    lines = Type("#pw", password).line, ExpectStorage("local", "pw", json.dumps(password)).line, json.dumps(password)
    assert [line for line in map(passwords.hide, lines) if "secret" in line] == []
