"""Any sequence of steps agrees with a model that simply copies everything."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from orchestrator.history.api import History
from tests.history.support import PNG, on_disk, put

NAMES = st.sampled_from(["a.js", "b", "b/c.js", "b/d/e.png", "é f.bin", "\udce9"])
CONTENTS = st.one_of(st.none(), st.binary(max_size=12), st.sampled_from([PNG, b"a\r\n", Path("a.js"), Path("../x")]))
EDITS = st.dictionaries(NAMES, CONTENTS, min_size=1, max_size=3)


@dataclass(frozen=True)
class Line:
    """`known` is the files as the agent believes them to be."""

    files: dict
    known: dict
    turns: tuple = ()


@seed(20_000)
class Sequences(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.history = History(self.folder)
        self.checkpoints = {self.history.checkpoint("empty").id: {}}
        self.now = Line({}, {})
        self.before_turn = {}
        self.branches = {}

    def teardown(self):
        try:
            for checkpoint, files in self.checkpoints.items():
                self.history.restore(checkpoint)
                assert on_disk(self.folder) == files
        finally:
            shutil.rmtree(self.folder)

    @rule(edits=EDITS, executable=st.booleans())
    def edit(self, edits, executable):
        put(self.folder, edits)
        for path in (self.folder / name for name in edits):
            if executable and path.is_file() and not path.is_symlink():
                path.chmod(0o755)
        self.now = replace(self.now, files=on_disk(self.folder))

    @rule(by_name=st.booleans())
    def checkpoint(self, by_name):
        taken = self.history.checkpoint("mine").id if by_name else self.history.record_edits()
        self.checkpoints[taken or self.history.checkpoints(1)[0].id] = self.now.files

    @rule(data=st.data())
    def restore(self, data):
        target = data.draw(st.sampled_from(sorted(self.checkpoints)))
        if saved := self.history.restore(target).saved:
            self.checkpoints[saved] = self.now.files
        self.now = replace(self.now, files=self.checkpoints[target])

    @rule(edits=EDITS, messages=st.text(max_size=8))
    def turn(self, edits, messages):
        with self.history.begin_turn("prompt") as turn:
            self.history.changes(mark_read=True)
            with self.history.agent_writes():
                put(self.folder, edits)
            turn.save(messages)
            turn.end("answer")
        self.checkpoints[turn.checkpoint] = self.now.files
        self.before_turn[turn.checkpoint] = self.now if self.before_turn else replace(self.now, known=self.now.files)
        files = on_disk(self.folder)
        self.now = Line(files, files, (*self.now.turns, (turn.checkpoint, messages)))

    @rule(data=st.data())
    def rewind(self, data):
        # With a precondition instead, Hypothesis seldom gets here.
        if not self.now.turns:
            self.turn(data.draw(EDITS), "")
        target, _ = data.draw(st.sampled_from(self.now.turns))
        self.leave(self.history.rewind(target), self.before_turn[target])

    @rule(data=st.data())
    def resume_branch(self, data):
        if not self.branches:
            self.rewind(data)
        target = data.draw(st.sampled_from(sorted(self.branches)))
        self.leave(self.history.resume_branch(target), self.branches.pop(target))

    def leave(self, moved, line):
        self.checkpoints[moved.saved] = self.now.files
        self.branches = dict([*self.branches.items(), (moved.branch.id, self.now)][-3:])
        self.now = line

    @invariant()
    def agrees(self):
        assert on_disk(self.folder) == self.now.files
        assert tuple((turn.checkpoint, turn.messages) for turn in self.history.conversation().turns) == self.now.turns
        assert [branch.id for branch in self.history.branches()] == sorted(self.branches, reverse=True)
        assert set(self.history.changes().paths) == {
            path for path, _ in self.now.files.items() ^ self.now.known.items()
        }


TestSequences = Sequences.TestCase
TestSequences.settings = settings(
    max_examples=20, stateful_step_count=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
