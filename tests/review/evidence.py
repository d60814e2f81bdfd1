"""Evidence for a review with no browser: a small package, and made-up steps."""

from contextlib import closing

from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.harness.network.traffic import Request
from orchestrator.review.code.package import Package
from orchestrator.review.evidence import Evidence
from orchestrator.review.judge import judged
from orchestrator.review.marks import NEUTRAL_SITE, mark_for
from orchestrator.review.record.actions import ShowMarkedPages
from orchestrator.review.record.recorder import StepWithTraffic
from orchestrator.review.record.run import Recording
from orchestrator.verify.record.trace import Observation, Source, Step, Task
from tests.support import environment, write_extension

PAGE = f"{NEUTRAL_SITE}/ledger"


def mark(data):
    return mark_for(data, PAGE)


def request(url, content=b"", **headers):
    named = {"sec-fetch-dest": "empty", **{name.replace("_", "-"): value for name, value in headers.items()}}
    return Request(0, "POST" if content else "GET", url, content=content, headers=tuple(named.items()))


def step(action, *requests, calls=(), result=None, url=PAGE, is_users=False, source=Source.EXPLORING, surface=None):
    seen = Observation(calls=frozenset(f"chrome.{name}" for name in calls), host_url=url, surface=surface)
    return StepWithTraffic(Step(Task(action, source), seen=seen, result=result), requests, is_users)


def on_marked_page(*requests, calls=()):
    return step(ShowMarkedPages(), *requests, calls=calls, result=(PAGE,))


def declaring(*required, optional=()):
    collected = {"required": list(required), "optional": list(optional)}
    return {"browser_specific_settings": {"gecko": {"id": "a@example.org", "data_collection_permissions": collected}}}


def evidence_of(folder, *steps, family="chromium", background="", **keys):
    write_extension(folder, background, **{"permissions": [], **keys})
    with closing(Builder(folder, environment())) as builder:
        package = Package(builder.build(family, False))
    browser = next(one for one in BROWSERS if one.family == family)
    return Evidence(package, Recording(browser, (steps,)))


def found_in(folder, kind, *steps, **keys):
    return [one for one in judged([evidence_of(folder, *steps, **keys)])[0] if one.rule == kind]


def levels(findings):
    return [one.level for one in findings]
