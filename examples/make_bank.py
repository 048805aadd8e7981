"""Writes the files of docs/walkthrough.md as Moodle exports them: simulated questions and answers."""

import csv
import math
import random
from pathlib import Path
from typing import NamedTuple

rng = random.Random(0)
KINDS = {"+": ("sum", -0.5), "-": ("difference", 0.0), "×": ("product", 0.9)}


class Question(NamedTuple):
    name: str
    kind: str
    text: str
    choices: list[int]
    answer: int
    difficulty: float


def make_questions(count: int) -> list[Question]:
    questions: dict[str, Question] = {}
    while len(questions) < count:
        sign, digits = rng.choice(list(KINDS)), rng.randint(1, 4)
        b, a = sorted(rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(2))
        (kind, base), answer = KINDS[sign], {"+": a + b, "-": a - b, "×": a * b}[sign]
        text, choices = (
            f"What is the {kind} {a} {sign} {b}?",
            [answer + n for n in rng.sample([0, 1, 2, 10], 4)],
        )
        difficulty = base + 0.7 * (digits - 2.5) + rng.gauss(0, 0.5)
        questions.setdefault(
            text, Question(f"{kind} {len(questions):03}", kind, text, choices, answer, difficulty)
        )
    return list(questions.values())


def write_bank(path: str, questions: list[Question]) -> None:
    """Moodle XML, with a category for each kind of question."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>"]
    for kind, _ in KINDS.values():
        category = f"<category><text>$course$/top/{kind}</text></category>"
        lines.append(f'<question type="category">{category}</question>')
        for question in (question for question in questions if question.kind == kind):
            lines += [
                f'<question type="multichoice"><name><text>{question.name}</text></name>',
                f'<questiontext format="html"><text><![CDATA[<p>{question.text}</p>]]></text></questiontext>',
                *(
                    f'<answer fraction="{100 * (choice == question.answer)}"><text>{choice}</text></answer>'
                    for choice in question.choices
                ),
                "</question>",
            ]
    Path(path).write_text("\n".join([*lines, "</quiz>\n"]), encoding="utf-8")


def attempt(student: int, questions: list[Question], ability: float) -> list[object]:
    """A row of the Responses report. Each student sees the choices in another order."""
    cells: list[object] = []
    grade = 0
    for question in questions:
        right = rng.random() < 1 / (1 + math.exp(question.difficulty - ability))
        wrong = rng.choice([choice for choice in question.choices if choice != question.answer])
        choices = "\n; ".join(map(str, rng.sample(question.choices, 4)))
        cells += [f"{question.text}\n: {choices}", question.answer if right else wrong, question.answer]
        grade += right
    return [f"s{student}@example.org", "Finished", "4 March 2024  9:05 AM", f"{grade:.2f}", *cells]


def write_responses(path: str, quizzes: list[list[Question]], mean_ability: float) -> None:
    numbers = range(1, len(quizzes[0]) + 1)
    header = ["Email address", "Status", "Started", f"Grade/{len(numbers):.2f}"]
    header += [f"{part} {number}" for number in numbers for part in ("Question", "Response", "Right answer")]
    rows = [attempt(student, quiz, rng.gauss(mean_ability, 1)) for student, quiz in enumerate(quizzes)]
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *rows])


questions = make_questions(220)
old, new = questions[:200], questions[200:]
write_bank("bank.xml", old)
write_bank("new.xml", new)
write_responses("responses.csv", [rng.sample(old, 40) for _ in range(500)], mean_ability=0)
write_responses("pilot.csv", [old[-10:] + new] * 40, mean_ability=0.3)
