"""Turns, and going back through them."""

from tests.history.support import PNG, on_disk, prompts, put, refused, take_turn


def test_a_rewind_and_a_resume_give_back_the_same_bytes_and_conversation(history, folder):
    take_turn(history, "one", {"a.js": "1"})
    put(folder, {"notes.md": "the author's"})
    early = on_disk(folder), history.conversation(), history.changes(), history.marks()
    second = take_turn(history, "two", {"a.js": None, "icon.png": PNG})
    take_turn(history, "three", {"b.js": "3"})
    put(folder, {"b.js": "in no checkpoint yet"})
    late = on_disk(folder), history.conversation(), history.changes(), history.marks()

    left = history.rewind(second.checkpoint).branch
    assert (on_disk(folder), history.conversation(), history.changes(), history.marks()) == early
    assert (history.branches(), left.turns, left.prompt) == ([left], 3, "three")
    take_turn(history, "another two")

    other = history.resume_branch(left.id).branch
    assert (on_disk(folder), history.conversation(), history.changes(), history.marks()) == late
    assert history.branches() == [other]
    history.resume_branch(other.id)
    assert prompts(history) == ["one", "another two"]


def test_checkpoints_carry_their_turn_and_only_the_first_rewinds(history, folder):
    outside = history.checkpoint("mine")
    with history.begin_turn("mend it") as turn:
        put(folder, {"a.js": "1"})
        cycle = history.record_edits()
        turn.end("done")
    history.checkpoint("after")
    rows = [(one.turn, one.prompt, one.first_of_turn) for one in history.checkpoints()]
    assert rows == [(None, None, False), (1, "mend it", False), (1, "mend it", True), (None, None, False)]
    with refused("not-first-of-turn", f"rewind {turn.checkpoint}`"):
        history.rewind(cycle)
    with refused("not-a-turn", f"restore {outside.id}`"):
        history.rewind(outside.id)
    branch = history.rewind(turn.checkpoint).branch
    with refused("not-in-conversation", f"resume-branch {branch.id}`"):
        history.rewind(turn.checkpoint)


def test_one_turn_runs_at_a_time_and_nothing_pulls_it_away(history):
    first = take_turn(history, "one")
    branch = history.rewind(take_turn(history, "two").checkpoint).branch
    with history.begin_turn("three") as turn:
        turn.save("[1]")
        for attempt in (
            lambda: history.begin_turn("four"),
            lambda: history.rewind(first.checkpoint),
            lambda: history.resume_branch(branch.id),
            history.new_conversation,
        ):
            with refused("turn-running"):
                attempt()
    last = history.conversation().turns[-1]
    assert (last.prompt, last.messages, last.state) == ("three", "[1]", "interrupted")
    assert history.conversation().turns[0].answer == "did one"


def test_a_fourth_branch_drops_the_oldest_whose_files_remain(history, folder):
    moves = [history.rewind(take_turn(history, str(n), {"a.js": str(n)}).checkpoint) for n in range(4)]
    assert [move.dropped for move in moves] == [None, None, None, moves[0].branch]
    assert [branch.prompt for branch in history.branches()] == ["3", "2", "1"]
    assert history.resume_branch(moves[1].branch.id).dropped is None
    with refused("no-such-branch"):
        history.resume_branch(moves[0].branch.id)
    history.restore(moves[0].branch.id)
    assert (folder / "a.js").read_text() == "0"


def test_a_compacted_turn_cannot_be_rewound(history):
    one, two, three, _ = (take_turn(history, prompt) for prompt in ("one", "two", "three", "four"))
    history.compact(two.number, "one and two")
    compacted = history.conversation()
    assert (compacted.summary, prompts(history)) == ("one and two", ["three", "four"])
    for gone in (one, two):
        with refused("turn-compacted", f"The earliest possible is `orchestrator rewind {three.checkpoint}`"):
            history.rewind(gone.checkpoint)
    with refused("no-such-turn"):
        history.compact(one.number, "again")
    branch = history.rewind(three.checkpoint).branch
    assert (history.conversation().summary, prompts(history)) == (None, ["one", "two"])
    history.resume_branch(branch.id)
    assert history.conversation() == compacted


def test_earlier_conversations_are_kept_and_cost_no_branch(history):
    assert history.new_conversation() is None
    for number in range(5):
        take_turn(history, str(number))
        history.new_conversation()
    assert (prompts(history), history.branches()) == ([], [])
    history.resume_branch(history.branches("conversation")[-1].id)
    assert prompts(history) == ["0"]
