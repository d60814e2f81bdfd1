"""The addresses on which request rules are tried."""

import json

import pytest

from orchestrator.build.builder import Builder
from orchestrator.verify.explore.rule_moves import rule_moves
from tests.support import write_extension


def with_rules(folder, conditions, action="block", **manifest):
    rules = [{"id": number, "action": {"type": action}, "condition": one} for number, one in enumerate(conditions, 1)]
    declared = {"rule_resources": [{"id": "rules", "enabled": True, "path": "rules.json"}]}
    files = {"rules.json": json.dumps(rules)}
    return write_extension(folder, files=files, declarative_net_request=declared, **manifest)


def tried(tmp_path, conditions):
    moves, missed = rule_moves(Builder(with_rules(tmp_path / "ext", conditions), {}).build("chromium", False))
    return [move.actions[0] for move in moves], [one.what for one in missed]


@pytest.mark.parametrize(
    ("condition", "url"),
    [
        ({"urlFilter": "||ads.test^"}, "https://ads.test/"),
        ({"urlFilter": "|http://ads.test/a.js|"}, "http://ads.test/a.js"),
        ({"urlFilter": "*://*.ads.test/*"}, "https://ads.test/"),
        ({"urlFilter": "/banner/*/img"}, "https://example.com/banner//img"),
        ({"urlFilter": "track", "requestDomains": ["ads.test"]}, "https://ads.test/track"),
        ({"requestDomains": ["ads.test"]}, "https://ads.test/"),
        ({"regexFilter": r"^https?://(www\.)?ads\.test/item/\d+$"}, "https://ads.test/item/1"),
        ({"regexFilter": r"^https://(one|two)\.test/(.*)"}, "https://one.test/"),
    ],
)
def test_a_rule_gets_an_address_that_it_matches(tmp_path, condition, url):
    assert [one.url for one in tried(tmp_path, [condition])[0]] == [url]


def test_a_rule_that_is_not_tried_is_listed(tmp_path):
    unmatched = [{"regexFilter": r"^ftp://a{3}"}, {"urlFilter": "a", "resourceTypes": ["webtransport"]}]
    assert tried(tmp_path, unmatched) == ([], ["The rule 1 in rules.json", "The rule 2 in rules.json"])
    trials, missed = tried(tmp_path, [{"urlFilter": f"||ads{number}.test^"} for number in range(120)])
    assert (len(trials), missed) == (60, ["60 more request rules"])
