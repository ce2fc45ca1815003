"""An exercise is one function: its name is the answer's, its docstring is the prompt and its body is the check."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.display import Displayable
from workbench.errors import WorkbenchError

Judge = Callable[[Any], str | None]
"""Raises if the answer is wrong. What it returns is shown to a learner whose answer is right."""

MARKS = {"passed": "✓", "failed": "✗", "untried": "○"}


class WrongAnswer(WorkbenchError):
    def __init__(self, message: str, evidence: Displayable | None = None) -> None:
        super().__init__(message)
        self.evidence = evidence


def expect(condition: object, message: str, show: Displayable | None = None) -> None:
    """Fail the check with `message` unless the condition holds. `show` is drawn under it: a layout, for example."""
    if not condition:
        raise WrongAnswer(message, show)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of one check. It is true if the answer passed."""

    name: str
    status: Literal["passed", "failed", "untried"]
    message: str
    hint: str = ""
    evidence: Displayable | None = None

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        hint = f"\nHint: {self.hint}" if self.hint else ""
        return f"{MARKS[self.status]} {self.name}: {self.message}{hint}"

    def _ipython_display_(self) -> None:
        print(self)
        if self.evidence is not None:
            self.evidence._ipython_display_()


@dataclass(frozen=True)
class Exercise:
    """Make one with `@exercise`."""

    name: str
    prompt: str = field(repr=False)
    stub: str = field(repr=False)
    hint: str = field(repr=False)
    judge: Judge = field(repr=False)

    def __post_init__(self) -> None:
        if not self.prompt:
            raise WorkbenchError(f"The exercise {self.name} has no prompt. Write it as the function's docstring.")
        if not any(_defined_name(statement) == self.name for statement in ast.parse(self.stub).body):
            raise WorkbenchError(f"The stub of {self.name} must assign to {self.name}, or define it as a function.")

    def check(self, answer: Any) -> Verdict:
        """The verdict on an answer, as a notebook shows it."""
        if self._is_stub(answer):
            return Verdict(self.name, "untried", "not tried yet. Change the code above, and run this cell again.")
        return self.examine(answer)

    def examine(self, answer: Any) -> Verdict:
        """The same, except that an untouched stub is put to the test like any other answer."""
        try:
            remark = self.judge(answer)
        except WrongAnswer as wrong:
            return Verdict(self.name, "failed", str(wrong), self.hint, wrong.evidence)
        except (WorkbenchError, AssertionError) as error:
            return Verdict(self.name, "failed", str(error).strip() or "That is not it.", self.hint)
        except Exception as error:  # an answer can be any code at all
            return Verdict(self.name, "failed", f"Trying it raised {type(error).__name__}: {error}", self.hint)
        return Verdict(self.name, "passed", f"right. {remark or ''}".rstrip())

    def _is_stub(self, answer: Any) -> bool:
        """Only a stub of one statement is recognised: with more, the learner may have changed one of the others."""
        statements = ast.parse(self.stub).body
        return answer is ... or (len(statements) == 1 and _is_made_by(statements[0], answer))


def exercise(*, stub: str, hint: str = "") -> Callable[[Judge], Exercise]:
    """Turn a check into an exercise. `stub` is the code that the learner starts from, and `hint` follows a failure."""

    def define(judge: Judge) -> Exercise:
        return Exercise(judge.__name__, inspect.getdoc(judge) or "", textwrap.dedent(stub).strip(), hint, judge)

    return define


def _defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _is_made_by(statement: ast.stmt, answer: Any) -> bool:
    if isinstance(statement, ast.Assign):
        value = statement.value
        return isinstance(value, ast.Constant) and type(answer) is type(value.value) and answer == value.value

    try:
        source = inspect.getsource(getattr(answer, "fn", answer))  # a Triton kernel keeps its function in `fn`
        return ast.dump(ast.parse(textwrap.dedent(source)).body[0]) == ast.dump(statement)
    except (OSError, SyntaxError, TypeError):  # it has no source, or is a lambda in the middle of a statement
        return False
