"""Whether code checks before it uses an API: each condition around the use is worked out for one browser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from manifest_adapters.compat import Support
from manifest_adapters.firefox.imports.syntax import parts_of, string_value, text_of
from orchestrator.lint.scripts.names import FUNCTIONS, MOST_STEPS, Api, Names, ancestors
from orchestrator.lint.scripts.script import field, unwrapped

# The answer to these cannot be worked out, but an author who asks has thought of the difference.
_ASKS_WHICH_BROWSER = re.compile(
    r"firefox|gecko|chromium|is_?(chrome|ff|moz|mv[23])|(moz|chrome)-extension|userAgent|manifest_?version"
    r"""|permissions\.(contains|request)|["']chrome["']""",
    re.IGNORECASE,
)
_LONGEST_QUESTION = 400
_EXITS = ("break_statement", "continue_statement", "return_statement", "throw_statement")
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_RIGHT_RUNS_WHEN = {"&&": True, "&&=": True, "||": False, "||=": False, "??": False, "??=": False}


@dataclass(frozen=True)
class Guards:
    names: Names
    support: Support

    def protect(self, use: Node) -> bool:
        return _is_caught(use) or any(self._rules_out(test, wanted, MOST_STEPS) for test, wanted in _conditions(use))

    def _rules_out(self, test: Node | None, wanted: bool, steps: int) -> bool:
        """Whether, in this browser, the test is never as truthy as `wanted`."""
        if test is None or steps <= 0:
            return False
        test = unwrapped(test)
        operator, left, right = text_of(field(test, "operator")), field(test, "left"), field(test, "right")
        if operator == "!":
            return self._rules_out(field(test, "argument"), not wanted, steps - 1)
        if operator in ("&&", "||", "??"):
            sides = (self._rules_out(side, wanted, steps - 2) for side in (left, right))
            return any(sides) if (operator == "&&") == wanted else all(sides)
        if operator == "instanceof" and (wanted or text_of(right) in ("Function", "Object")):
            return self._rules_out(left, wanted, steps - 1)
        if operator == "in" and left and (name := string_value(left)):
            holder = self.names.api_of(right)
            if holder is not None:
                return self._excludes((*holder, name), wanted)
        if operator in ("==", "===", "!=", "!==") and left and right:
            holds = wanted == operator.startswith("=")
            for subject, other in ((unwrapped(left), right), (unwrapped(right), left)):
                if self._comparison_fails(subject, other, holds, steps - 2):
                    return True
        if (api := self.names.api_of(test)) is not None:
            return self._excludes(api, wanted)
        if test.end_byte - test.start_byte < _LONGEST_QUESTION and _ASKS_WHICH_BROWSER.search(text_of(test)):
            return True
        if question := self._asks_for_member(test):
            return self._excludes(question, wanted)
        return self._rules_out(self._meaning(test), wanted, steps - 4)

    def _comparison_fails(self, subject: Node, other: Node, holds: bool, steps: int) -> bool:
        if text_of(field(subject, "operator")) == "typeof":
            kind = string_value(other)
            if kind is None:
                return False
            argument = field(subject, "argument")
            return self._rules_out(argument, holds != (kind == "undefined"), steps)
        value = text_of(other) if other.end_byte - other.start_byte < 10 else ""
        if value in ("undefined", "null", "void 0", "false", "true"):
            return self._rules_out(subject, holds == (value == "true"), steps)
        return False

    def _excludes(self, api: Api, wanted: bool) -> bool:
        if not api:
            return False
        if not wanted:
            return self.support.surely_has(api)
        gap = self.support.gap(api)
        return gap is not None and gap.cause != "stand-in"

    def _asks_for_member(self, test: Node) -> Api | None:
        """The API that `hasOwnProperty`, `Object.hasOwn` or `Reflect.has` asks for."""
        function, arguments = field(test, "function"), parts_of(field(test, "arguments"))
        if function and arguments and text_of(field(function, "property")) in ("hasOwnProperty", "hasOwn", "has"):
            holder = self.names.api_of(arguments[0] if len(arguments) > 1 else field(function, "object"))
            if holder is not None and (name := string_value(arguments[-1])):
                return (*holder, name)
        return None

    def _meaning(self, test: Node) -> Node | None:
        """The expression behind a constant, `await`, `Boolean(x)` or a call of a function that only returns."""
        if test.type == "identifier":
            return self.names.definition_of(test)
        if test.type == "await_expression":
            return next(iter(parts_of(test)), None)
        called = field(test, "function")
        if called is None or called.type != "identifier":
            return None
        if text_of(called) == "Boolean":
            return next(iter(parts_of(field(test, "arguments"))), None)
        function = self.names.definition_of(called)
        body = field(function, "body") if function and function.type in FUNCTIONS else None
        if body is None or body.type != "statement_block":
            return body
        statements = parts_of(body)
        is_only_return = [statement.type for statement in statements] == ["return_statement"]
        return next(iter(parts_of(statements[0])), None) if is_only_return else None


def _is_caught(use: Node) -> bool:
    for above in ancestors(use):
        if above.type in FUNCTIONS:  # It may run long after the `try` around it has ended.
            return False
        handler = field(above, "handler")
        if handler and use.start_byte < handler.start_byte:
            return True
    return False


def _conditions(node: Node) -> Iterator[tuple[Node | None, bool]]:
    """Each test that stands between the script's start and a node, with the answer that leads there."""
    for above in ancestors(node):
        if (test := field(above, "condition")) and above.type != "do_statement":
            if node in (field(above, "consequence"), field(above, "body")):
                yield test, True
            elif node == field(above, "alternative"):
                yield test, False
        elif node == field(above, "right") and (operator := text_of(field(above, "operator"))) in _RIGHT_RUNS_WHEN:
            yield field(above, "left"), _RIGHT_RUNS_WHEN[operator]
        elif above.type in _BLOCKS:
            for earlier in above.named_children:
                if earlier.start_byte >= node.start_byte:
                    break
                yield from _early_exits(earlier)
        elif node == field(above, "arguments") and (called := field(above, "function")):
            # The arguments of `chrome.a?.b(...)` are not worked out where there is no `a`.
            yield called, True
        node = above


def _early_exits(statement: Node | None) -> Iterator[tuple[Node | None, bool]]:
    while statement and statement.type == "if_statement":
        otherwise = next(iter(parts_of(field(statement, "alternative"))), None)
        if not _leaves(field(statement, "consequence")):
            if _leaves(otherwise):
                yield field(statement, "condition"), True
            return
        yield field(statement, "condition"), False
        statement = otherwise


def _leaves(branch: Node | None) -> bool:
    return branch is not None and any(each.type in _EXITS for each in (branch, *branch.named_children))
