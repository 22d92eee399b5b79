"""Grades a learner's tests by running them in the engine, against right code and against planted bugs."""

import ast

import pytest

from daglings.engine.suites import SUITE_DAG, Order, outcomes_of
from daglings.grading.plugin import exercise_of
from daglings.grading.quoting import code
from daglings.grading.submission import Mistake

REWRITTEN = "Test what the code does, and not how it is written."


def can_fail(function):
    """Whether a test, or a helper of its own, checks anything."""
    for node in ast.walk(function):
        called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
        # A tuple is always true, whatever is in it.
        is_assertion = isinstance(node, ast.Assert) and not isinstance(node.test, ast.Tuple)
        if is_assertion or isinstance(node, ast.Raise) or called.startswith(("assert", "raises", "fail")):
            return True
    return False


class Tests:
    def __init__(self, submission, subject, right):
        self._submission = submission
        self._subject = subject
        self._right = right

    def _run(self, edits):
        text = self._right
        for old, new in edits.items():
            if text.count(old) != 1:
                raise RuntimeError(f"{old!r} must occur once in {self._subject}.")
            text = text.replace(old, new)
        # Code that does not compile would be caught by any test at all.
        compile(text, self._subject, "exec")
        order = Order(self._submission.main_file, {self._subject: text}, explain=not edits)
        return outcomes_of(self._submission.run(dag=SUITE_DAG, files=order.as_file()))

    def _nodes(self, kind):
        tree = ast.parse(self._submission.files[self._submission.main_file])
        return [node for node in ast.walk(tree) if isinstance(node, kind)]

    def _why_it_fails(self, outcome):
        """Why a test fails on the right code, if the error shows that."""
        error, test = outcome.error, f"`{outcome.name}`"
        if outcome.findings:
            return outcome.findings[0]
        if error.type == "FixtureLookupError":
            return f"pytest treats each parameter of {test} as a fixture. {error.message}"
        if not outcome.line or error.type in ("SyntaxError", "IndentationError"):
            return None
        calls = {ast.unparse(node.func).rpartition(".")[2] for node in self._nodes(ast.Call)}
        has_template = any("{{" in str(node.value) for node in self._nodes(ast.Constant))
        if has_template and "execute" in calls and "render_template_fields" not in calls:
            return "`execute` does not render the templates. Call `render_template_fields` first, as a worker does."
        if error.type == "TypeError" and "Mock" in error.message:
            return (
                "The code got a mock in place of a value. A patched class makes its objects from its `return_value`, "
                "so set a method's result there: `patched.return_value.method.return_value`."
            )
        classes = [node for node in ast.parse(self._right).body if isinstance(node, ast.ClassDef)]
        hooks = [range(node.lineno, node.end_lineno + 1) for node in classes if node.name.endswith("Hook")]
        if error.file == self._subject and any(error.line in lines for lines in hooks):
            return (
                f"The real hook ran in {test}, and not your mock. Patch the name in the module that uses it, "
                "and call `execute` while the patch is active."
            )
        if error.type == "ModuleNotFoundError" or "does not have the attribute" in error.message:
            module = self._subject.rpartition("/")[2].removesuffix(".py")
            return f"This line names something that cannot be imported. The code under test is in the module `{module}`."
        if "DID NOT RAISE" in error.message:
            return f"{test} expects an error, and the right code raises none here. Check the input that it gives."
        if error.type == "AssertionError":
            return (
                f"{test} fails on the right code, so its expected value is wrong: {code(error.message.splitlines()[0])}."
                if error.message
                else None
            )
        if error.file == self._subject and self._right.split("\n")[error.line - 1].lstrip().startswith(
            "raise"
        ):
            return (
                f"For this input, the right code raises `{error.type}`, and {test} does not expect that. "
                f"Make the call inside `with pytest.raises({error.type}):`, or give another input."
            )
        return None

    def check_they_pass(self, rewritten=None, advice=REWRITTEN):
        """On the right code, or on the same behaviour written another way."""
        outcomes = self._run(rewritten or {})
        for outcome in (outcome for outcome in outcomes if outcome.state == "failed"):
            error = outcome.error
            place = f" ({error.place})" if error and error.place else ""
            version = "a version that is written differently, and still right" if rewritten else "right code"
            evidence = f"{outcome.name} fails on {version}{place}.\n{error or ''}"
            cause = (
                f"`{outcome.name}` fails after a change that breaks no rule. {advice}"
                if rewritten
                else self._why_it_fails(outcome)
            )
            raise Mistake(evidence, cause, outcome.line) if cause else AssertionError(evidence)
        if not any(outcome.state == "passed" for outcome in outcomes):
            evidence = "No test ran. A test is a function whose name starts with test."
            self._refuse_tests_that_do_nothing(evidence, outcomes)
            raise AssertionError(evidence)

    def _refuse_tests_that_do_nothing(self, evidence, outcomes, lead=""):
        """Name a function that checks something and never runs, or a test that runs and checks nothing."""
        ran = {
            outcome.name.rpartition("::")[2].partition("[")[0]
            for outcome in outcomes
            if outcome.state == "passed"
        }
        used = {node.id for node in self._nodes(ast.Name)} | {
            node.attr for node in self._nodes(ast.Attribute)
        }
        used |= {node.arg for node in self._nodes(ast.arg)}
        functions = self._nodes(ast.FunctionDef)
        has_helper = any(can_fail(one) and one.name in used for one in functions)
        for one in functions:
            if can_fail(one) and one.name not in ran | used:
                why = "never runs: it is skipped, or its name does not start with `test`, or its class's with `Test`"
            elif any(
                other.name == one.name and other.lineno > one.lineno
                for other in functions
                if other.col_offset == 0
            ):
                why = "never runs, since a later function has the same name"
            elif one.name in ran and not can_fail(one) and not has_helper:
                why = "has no `assert` that can fail"
            else:
                continue
            raise Mistake(evidence, f"{lead}`{one.name}` {why}.", one.lineno)

    def check_they_catch(self, bug, advice):
        # A test that always fails has caught nothing.
        self.check_they_pass()
        outcomes = self._run(bug)
        if not any(outcome.state == "failed" for outcome in outcomes):
            changes = (
                f"{code(old.strip())} became {code(new) if new else 'nothing'}" for old, new in bug.items()
            )
            evidence = f"With this bug planted, all your tests still pass.\nIn {self._subject}, {' and '.join(changes)}."
            self._refuse_tests_that_do_nothing(evidence, outcomes, f"{advice} Also, ")
            raise Mistake(evidence, advice)


@pytest.fixture
def tests(submission, request):
    """The learner's tests. The code under test is the course's, whatever they did to their copy."""
    exercise = exercise_of(request.path)
    # A course that is handed out has no solutions, and its starter has the same code under test.
    files = exercise.solution() or exercise.starter()
    [(subject, right)] = [item for item in files.items() if item[0] != exercise.main_file]
    return Tests(submission, subject, right)
