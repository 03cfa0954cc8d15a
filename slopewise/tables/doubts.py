"""A question about one column, which waits in `frame.attrs["doubts"]` until the column is used."""

from typing import TypedDict

from slopewise.errors import Question, Remedy


class Doubt(TypedDict):
    """Plain data, because pandas writes a frame's `attrs` to Parquet as JSON. `kind` is what the column seems to be."""

    kind: str
    problem: str
    advice: str
    answers: dict[str, dict[str, str]]


def doubt_of(question: Question, kind: str) -> Doubt:
    answers = {answer.label: dict(answer.changes) for answer in question.remedies}
    return Doubt(kind=kind, problem=question.problem, advice=question.advice, answers=answers)


def question_of(doubt: Doubt) -> Question:
    answers = [Remedy(label, changes) for label, changes in doubt["answers"].items()]
    return Question(doubt["problem"], f"{doubt['advice']} Set it where the file is read.", remedies=answers)
