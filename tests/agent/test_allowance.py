import shutil
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest

from orchestrator.agent.allowance import Allowance, Spent
from orchestrator.errors import Refusal
from tests.in_process import run_in_process
from tests.scripted_model import call, say
from tests.support import environment


def at(moment, folder, **variables):
    return Allowance({"ORCHESTRATOR_DATA": str(folder), **variables}, lambda: datetime.fromisoformat(moment))


def test_a_store_of_format_1_opens(tmp_path):
    shutil.copy(Path(__file__).parent / "stores" / "allowance-format-1.json", tmp_path / "allowance.json")
    allowance = at("2026-12-31T23:59:59Z", tmp_path)
    allowance.spend_unit()
    standing = allowance.standing()
    assert (standing.day.spent, standing.month.spent) == (Spent(3, 20_000, 200), Spent(7, 60_000, 600))
    assert standing.day.resets == standing.month.resets == date(2027, 1, 1)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('{"format": 2}', "newer-format"),
        ("{", "allowance-damaged"),
        ('{"format": 1, "days": {"2026-01-01": {"calls": "x"}}}', "allowance-damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused_and_kept(tmp_path, content, code):
    (tmp_path / "allowance.json").write_text(content)
    with pytest.raises(Refusal) as refused:
        at("2026-01-01T00:00Z", tmp_path).spend_unit()
    assert (refused.value.code, (tmp_path / "allowance.json").read_text()) == (code, content)


def test_ceilings_follow_the_utc_calendar(tmp_path):
    def spend(moment):
        try:
            at(moment, tmp_path, ORCHESTRATOR_DAILY_CALLS="1", ORCHESTRATOR_MONTHLY_CALLS="2").spend_unit()
        except Refusal as refusal:
            return refusal.code

    moments = [
        "2028-02-27T00:00Z",
        "2028-02-28T08:59+09:00",
        "2028-02-27T19:00-05:00",
        "2028-02-29T23:59Z",
        "2028-03-01T00:00Z",
    ]
    assert list(map(spend, moments)) == [None, "DAILY_CEILING", None, "MONTHLY_CEILING", None]


def test_processes_never_spend_past_the_ceiling(tmp_path):
    spender = """
import os
from orchestrator.agent.allowance import Allowance, Refusal
allowance, spent = Allowance(os.environ), 0
input()
try:
    while True:
        allowance.spend_unit()
        spent += 1
except Refusal:
    print(spent)
"""
    env = environment(ORCHESTRATOR_DATA=tmp_path, ORCHESTRATOR_MONTHLY_CALLS=300)
    spenders = [
        subprocess.Popen([sys.executable, "-c", spender], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for _ in range(4)
    ]
    for one in spenders:
        one.stdin.write(b"\n")
        one.stdin.flush()
    assert sum(int(one.communicate()[0]) for one in spenders) == Allowance(env).standing().month.spent.calls == 300


def test_the_41st_call_of_a_turn_is_refused_and_free(agent, model):
    turned = agent("Loop", *[call("list_files")] * 40)
    assert (turned.code, len(model.requests), Allowance(agent.env).standing().day.spent.calls) == (
        "TURN_CALL_CAP",
        40,
        40,
    )
    assert agent("Go on", say("Done.")).code is None


def test_past_the_token_ceiling_only_generation_locks(agent, model, folder):
    agent("Talk", say("A lot.", tokens=2_000_000))
    turned = agent("Write", call("write_file", path="a.js", content=""))
    assert turned.code == agent("Again").code == "TOKEN_CEILING" and (folder / "a.js").exists()
    usage = run_in_process("-C", folder, "usage", "--json", **model.variables).json
    assert (usage["locked"], usage["day"]["calls"], usage["day"]["generated_tokens"]) == ("TOKEN_CEILING", 2, 2_000_007)
    shown = run_in_process("-C", folder, "usage", **model.variables, ORCHESTRATOR_DAILY_CALLS="1,000")
    assert shown.code == 0 and "2 of 1,000" in shown.out and f"{usage['month']['resets'][:10]} 00:00 UTC" in shown.out
    assert run_in_process("-C", folder, "checkpoint", "still works", **model.variables).code == 0


def test_a_server_that_reports_no_usage_is_estimated(agent):
    assert agent("Talk", say("word " * 600, tokens=None)).reply.data["usage"]["generated_tokens"] > 600
