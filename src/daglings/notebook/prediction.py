"""The widgets that ask questions: one prediction, a lesson's quiz, and the review."""

import random
import threading
from collections.abc import Callable
from functools import partial
from string import ascii_uppercase

import ipywidgets
from msgspec.structs import replace

from daglings import questions
from daglings.course.workspace import Workspace
from daglings.display import html
from daglings.errors import DaglingsError
from daglings.notebook import recall, widgets
from daglings.questions import CourseQuestion, Option, PredictionResult


class Prediction:
    """One question. Only the first choice counts, so the learner may then read why each option is wrong."""

    def __init__(
        self,
        workspace: Workspace,
        asked: CourseQuestion,
        heading: str = "Predict",
        on_answer: Callable[[], None] = lambda: None,
    ) -> None:
        self._workspace, self._name, self._question = workspace, asked.name, asked.question
        self._on_answer = on_answer
        self._first_choice: Option | None = None
        self._answer: PredictionResult | None = None
        self._not_saved = ""
        self._asking = threading.Lock()
        self._buttons = []
        rows = []
        for letter, option in zip(ascii_uppercase, self._question.options, strict=False):
            self._buttons.append(widgets.button(letter, partial(self.choose, option), "3.2em"))
            label = ipywidgets.HTML(html.styled("prose.html", text=option.text))
            rows.append(ipywidgets.HBox([self._buttons[-1], label]).add_class("dl-option"))
        self.result = widgets.ResultView()
        self.result.add_class("dl-answer")
        prompt = ipywidgets.HTML(html.styled("prose.html", text=self._question.markdown(heading)))
        self.parts = [prompt, *rows, self.result]

    @property
    def is_right(self) -> bool:
        return self._answer is not None and self._answer.right is self._first_choice

    def choose(self, chosen: Option) -> threading.Thread:
        self._first_choice = self._first_choice or chosen
        for button, option in zip(self._buttons, self._question.options, strict=True):
            button.button_style = "primary" if option is chosen else ""
            button.description = ("● " if option is chosen else "") + button.description[-1]
        return self.result.fill(lambda: self._reveal(chosen))

    def _reveal(self, chosen: Option) -> str:
        with self._asking:
            if not self._answer:
                self._answer = questions.answer(self._question)
                self._save()
                self._on_answer()
        answer = self._answer
        letter = ascii_uppercase[self._question.options.index(answer.right)]
        return self._not_saved + html.styled(
            "answer.html",
            chosen=chosen,
            right=answer.right,
            letter=letter,
            run=answer.run,
            rendered=answer.rendered,
        )

    def _save(self) -> None:
        try:
            recall.record(self._workspace, self._name, self.is_right)
        except (DaglingsError, OSError) as error:
            self._not_saved = widgets.note(f"! Your choice was not saved for the review. {error}", "wary")


class Quiz:
    """Several questions, one at a time, and then the score."""

    def __init__(self, workspace: Workspace, asked: list[CourseQuestion], closing: str) -> None:
        self._workspace, self._asked, self._closing = workspace, asked, closing
        self.predictions: list[Prediction] = []
        self.button = widgets.button("", self.advance, main=True)
        self.widget = widgets.panel().add_class("dl-quiz")
        self.advance()

    def advance(self) -> None:
        done = len(self.predictions)
        if self.button.disabled:
            # A second click was already on its way.
            return
        self.button.disabled = True
        if done == len(self._asked):
            self.widget.children = [ipywidgets.HTML(html.styled("prose.html", text=self._score()))]
            return
        self.button.description = "Next question" if done + 1 < len(self._asked) else "Show my score"
        heading = f"Question {done + 1} of {len(self._asked)}"
        self.predictions.append(Prediction(self._workspace, self._asked[done], heading, self._allow_next))
        # The button is above the result, which can be long, so that the next question starts in view.
        *question, result = self.predictions[-1].parts
        self.widget.children = [*question, self.button, result]

    def _allow_next(self) -> None:
        self.button.disabled = False

    def _score(self) -> str:
        pairs = zip(self._asked, self.predictions, strict=True)
        missed = [asked.lesson for asked, prediction in pairs if not prediction.is_right]
        lines = [f"**Your score is {len(self._asked) - len(missed)} of {len(self._asked)}.**"]
        if lessons := [one for one in self._workspace.course.lessons if one.folder in missed]:
            listing = "\n".join(f"- Lesson {one.number}: {one.title}" for one in lessons)
            lines += ["The questions that you missed are explained in:", listing]
        return "\n\n".join([*lines, self._closing])


def _as_markdown(asked: CourseQuestion, heading: str) -> str:
    options = zip(ascii_uppercase, asked.question.options, strict=False)
    listing = "\n".join(f"- **{letter}.** {option.text}" for letter, option in options)
    return f"{asked.question.markdown(heading)}\n\n{listing}"


@widgets.plain_errors()
def predict(name: str) -> None:
    """Ask a question. Airflow works out the answer once the learner has chosen."""
    workspace = Workspace.find()
    [asked] = questions.find_questions(workspace.course, name)
    panel = widgets.panel(*Prediction(workspace, asked).parts)
    widgets.show_widget(panel, f"Predict: {name}", _as_markdown(asked, "Predict"))


@widgets.plain_errors()
def quiz(name: str, *more: str) -> None:
    """Ask these questions, one at a time."""
    workspace = Workspace.find()
    asked = questions.find_questions(workspace.course, name, *more)
    closing = (
        "The notebook `review.ipynb` asks these questions again later. It starts with those that you missed."
    )
    markdown = "\n\n".join(_as_markdown(one, f"Question {number}") for number, one in enumerate(asked, 1))
    widgets.show_widget(Quiz(workspace, asked, closing).widget, f"Quiz: {', '.join((name, *more))}", markdown)


@widgets.plain_errors()
def review(count: int = 8) -> None:
    """Ask questions from earlier lessons again: first those that were missed, then those seen longest ago."""
    if not isinstance(count, int) or count < 1:
        raise DaglingsError(f"{count!r} is not a number of questions. Give 1 or more, as in `review(8)`.")
    workspace = Workspace.find()
    asked = [_shuffled(one) for one in recall.to_review(workspace)[:count]]
    if not asked:
        words = "There is nothing to review yet. Answer a question in a lesson, then run this cell again."
        widgets.show(words, widgets.note(words))
        return
    panel = Quiz(workspace, asked, "Run this cell again for more questions.").widget
    widgets.show_widget(panel, f"Review: {', '.join(one.name for one in asked)}")


def _shuffled(asked: CourseQuestion) -> CourseQuestion:
    """So that the learner must remember the answer, and not its letter."""
    options = random.sample(asked.question.options, len(asked.question.options))
    return asked._replace(question=replace(asked.question, options=options))
