"""The journal, without a browser."""

from engines.events import BACKGROUND, TRACE_ROWS_KEPT, Call, Journal, Place


def test_rows_may_arrive_while_the_journal_is_being_read():
    journal = Journal()
    calls = [Call(number, Place(BACKGROUND), "chrome.tabs.get", 0) for number in range(TRACE_ROWS_KEPT + 1)]
    for call in calls[:-1]:
        journal.add_call(call)
    forwards, backwards = iter(journal.calls), reversed(journal.calls)
    journal.add_call(calls[-1])
    assert list(forwards) == list(backwards)[::-1] == calls[:-1]
    assert list(journal.calls) == calls[1:]
