"""Every layout gives the answers that were written into it, and damaged files give a clear error."""

import random
from functools import partial

import exports as write
import numpy as np
import pandas as pd
import pytest
from exports import OPTIONS, Quiz, save, steps

from modeling_qde.files.answers import read_answers
from modeling_qde.model.errors import InputError

WRITERS = {
    **{f"grades-{code}": partial(write.moodle_grades, language=code) for code in write.MOODLE},
    **{f"responses-{code}": partial(write.moodle_responses, language=code) for code in write.MOODLE},
    "responses-without-text": partial(write.moodle_responses, parts=(1, 2)),
    "canvas": write.canvas,
    "canvas-pl": partial(write.canvas, headers=("nazwa", "identyfikator", "sekcja", "przesłano", "próba")),
    "google": write.google_forms,
    "google-es": partial(write.google_forms, words=("Marca temporal", "Total", "Puntuación", "Comentarios")),
    "microsoft": write.microsoft_forms,
    "microsoft-de": partial(write.microsoft_forms, words=("Punkte – ", "Feedback – "), step=-1),
    "gradescope": write.gradescope,
    "zipgrade": write.zipgrade,
    "bubble-sheets": write.bubble_sheets,
    "new-quizzes": write.new_quizzes,
    "pairs": write.pairs,
    "wide": write.wide,
    "wide-from-r": partial(write.wide, header="Item.{}", person=""),
    "letters": write.scanner,
    "numbers": partial(write.scanner, options="1234", label="Answer key"),
    "texts": partial(write.scanner, options=OPTIONS, label="Lösung"),
    "points": write.points,
    "points-slash": partial(write.points, header="Q{}/{}"),
    "points-cells": partial(write.wide, cell=lambda quiz, p, i: f"{quiz.marks(p, i)}/{quiz.points[i]}"),
    "points-unstated": partial(write.wide, cell=lambda quiz, p, i: quiz.right[p, i] * (i + 1)),
    "long": write.long,
    "long-warehouse": partial(write.long, headers=("id", "item", "resp")),
    "long-de": partial(write.long, headers=("Schüler", "Aufgabe", "Punkte")),
}


@pytest.mark.parametrize("layout", WRITERS)
def test_a_layout_gives_its_answers_and_names_nobody(layout, tmp_path):
    for seed, delimiter in enumerate(",;\t"):
        quiz = Quiz.of(seed, people=12 + 20 * seed, items=4 + 3 * seed)
        answers = read_answers(save(tmp_path / "a.csv", WRITERS[layout](quiz), delimiter))
        assert steps(answers).tolist() == quiz.right.tolist()
        assert "zyx" not in f"{answers.understood} {answers.questions} {answers.options}".lower()


@pytest.mark.parametrize("layout", ["responses-de", "canvas", "google", "microsoft"])
def test_text_choices_and_key_are_kept(layout, tmp_path):
    quiz = Quiz.of(0, people=100, items=3)
    answers = read_answers(save(tmp_path / "a.csv", WRITERS[layout](quiz)))
    assert answers.questions["question"].tolist() == [quiz.stem(i) for i in quiz.items]
    for row, key in zip(answers.questions.itertuples(), quiz.key, strict=True):
        assert sorted(row.choices) == sorted(OPTIONS)
        assert row.choices["ABCD".index(row.key)] == OPTIONS[key]
    names, cells = answers.options.names, answers.scores.tocoo()
    said = [names[item][place] for item, place in zip(cells.col, answers.options.chosen, strict=True)]
    people = np.argsort(np.argsort(answers.user_order))[cells.row]
    assert said == [quiz.said(p, i) for p, i in zip(people, cells.col, strict=True)]


def test_choices_are_not_made_up_from_too_few_responses(tmp_path):
    quiz = Quiz.of(0, people=100, items=3)
    quiz.chosen[:, 0] = (quiz.key[0] + ~quiz.right[:, 0]) % 4
    assert list(read_answers(save(tmp_path / "a.csv", write.canvas(quiz))).questions) == ["question"]


def test_random_questions_are_told_apart(tmp_path):
    quiz = Quiz.of(1)
    rows = write.moodle_responses(quiz, order=lambda p, slot: (p + slot) % 6)
    answers = read_answers(save(tmp_path / "a.csv", rows))
    assert answers.item_ids.tolist() == [quiz.stem(i) for i in quiz.items]
    assert steps(answers).tolist() == quiz.right.tolist()


@pytest.mark.parametrize(
    "options",
    [("A, B", "B, A", "a + b", "a / b"), ("1; 2", "2; 1", "Paris", "paris"), ("0.5", "0.50", "x: y", "NA")],
)
def test_choices_that_read_alike_stay_apart(options, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "OPTIONS", options)
    quiz = Quiz.of(1)
    answers = read_answers(save(tmp_path / "a.csv", write.moodle_responses(quiz)))
    assert steps(answers).tolist() == quiz.right.tolist()
    keys = [row.choices["ABCD".index(row.key)] for row in answers.questions.itertuples()]
    assert keys == [options[key] for key in quiz.key]


def test_shuffled_several_right_answers_and_typed_answers(tmp_path):
    header = [
        "Email",
        "Grade/2.00",
        *(f"{part} {n}" for n in (1, 2) for part in ("Question", "Response", "Right answer")),
    ]
    rows = [
        ["a@x.org", 2, "Even?: 2; 3; 4", "2; 4", "2; 4", "Capital: of Peru?", "lima", "Lima"],
        ["b@x.org", 1, "Even?: 4; 2; 3", "4; 2", "4; 2", "Capital: of Peru?", "Cusco", "Lima"],
        ["c@x.org", 0, "Even?: 3; 4; 2", "4", "4; 2", "Capital: of Peru?", "-", "Lima"],
    ]
    answers = read_answers(save(tmp_path / "a.csv", [header, *rows]))
    assert steps(answers).tolist() == [[1, 1], [1, 0], [0, 0]]
    assert answers.questions.to_numpy().tolist() == [
        ["Even?", ["2", "3", "4"], "A,C"],
        ["Capital: of Peru?", [], ""],
    ]


def test_key_versions_have_their_own_items(tmp_path):
    quiz = Quiz.of(1)
    answers = read_answers(save(tmp_path / "a.csv", write.zipgrade(quiz, version=lambda p: "AB"[p % 2])))
    assert answers.item_ids[:2].tolist() == ["Q1 (version A)", "Q1 (version B)"]
    assert steps(answers)[1::2, 1::2].tolist() == quiz.right[1::2].tolist()
    assert (steps(answers)[1::2, ::2] == -1).all()


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("28 February 2024  9:05 AM", "1 April 2024  8:00 AM"),
        ("4 March 2024  12:30 PM", "4 March 2024  1:05 PM"),
        ("28. Februar 2024  09:05", "1. März 2024  08:00"),
        ("28 de diciembre de 2023  09:05", "1 de enero de 2024  08:00"),
        ("28 февраля 2024  09:05", "1 апреля 2024  08:00"),
        ("9 października 2024  09:05", "1 listopada 2024  08:00"),
        ("2024. február 28. 09:05", "2024. április 1. 08:00"),
        ("2024年 2月 28日 09:05", "2024年 10月 1日 08:00"),
        ("Wednesday, 28 February 2024, 9:05 AM", "Monday, 1 April 2024, 8:00 AM"),
    ],
)
def test_the_earliest_attempt_counts_in_any_language(early, late, tmp_path):
    quiz = Quiz.of(2)
    header, *rows = write.moodle_grades(quiz)[:-2]
    retakes = [[*row[:4], late, *rows[0][5:]] for row in rows]
    answers = read_answers(
        save(tmp_path / "a.csv", [header, *retakes, *([*r[:4], early, *r[5:]] for r in rows)])
    )
    assert steps(answers).tolist() == quiz.right.tolist()
    assert answers.left_out["not the first attempt"] == quiz.right.size


def test_canvas_runs_newest_first(tmp_path):
    quiz = Quiz.of(3)
    header, *rows = write.canvas(quiz, ("nom", "id", "section", "envoyé", "essai"))
    retakes = [row[:5] + rows[0][5:] for row in rows]
    assert (
        steps(read_answers(save(tmp_path / "a.csv", [header, *retakes, *rows]))).tolist()
        == quiz.right.tolist()
    )


def test_essays_and_questions_worth_nothing_are_named_and_left_out(tmp_path):
    quiz = Quiz.of(4)
    header, *rows = write.moodle_grades(quiz)[:-2]
    rows = [[*row, "Requires grading" if p % 3 else "-", "-"] for p, row in enumerate(rows)]
    answers = read_answers(save(tmp_path / "a.csv", [[*header, "Q. 7 /5.00", "Q. 8 /0.00"], *rows]))
    assert steps(answers).tolist() == quiz.right.tolist()
    assert any(line.endswith("Q7, Q8.") for line in answers.understood)


@pytest.mark.parametrize("parts", [(1,), (0, 1)])
def test_responses_without_right_answers_need_a_key(parts, tmp_path):
    quiz = Quiz.of(5)
    path = save(tmp_path / "a.csv", write.moodle_responses(quiz, parts=parts))
    with pytest.raises(InputError, match="not which are right"):
        read_answers(path)
    assert steps(read_answers(path, key=[OPTIONS[k] for k in quiz.key])).tolist() == quiz.right.tolist()


def test_a_key_scores_an_exports_item_again(tmp_path):
    quiz = Quiz.of(5)
    other = (quiz.key[2] + 1) % 4
    found = steps(read_answers(save(tmp_path / "a.csv", write.zipgrade(quiz)), key={"Q3": "ABCD"[other]}))
    quiz.right[:, 2] = quiz.chosen[:, 2] == other
    assert found.tolist() == quiz.right.tolist()


ODD = [
    "",
    "-",
    "9",
    "-99",
    "1e400",
    "KEY",
    "max",
    "0/0",
    "a;b",
    "Q. 1 /0",
    "1.0",
    "7: x",
    "\n",
    "²",
    "freq",
    "id",
]


def damaged(rows, rng):
    rows = [[str(cell) for cell in row] for row in rows]
    for _ in range(rng.randint(1, 4)):
        row, place = rng.choice([rows[0], rng.choice(rows)]), rng.randrange(len(rows[0]))
        action = rng.randrange(6)
        if action == 0:
            row[place] = rng.choice(ODD)
        elif action == 1:
            rows = rows[: rng.randint(2, 4)]
        elif action == 2 and len(row) > 1:
            rows = [cells[:place] + cells[place + 1 :] for cells in rows]
        elif action == 3:
            rows = [[*cells, cells[place]] for cells in rows]
        elif action == 4:
            text = rng.choice(ODD)
            rows[1:] = [[*cells[:place], text, *cells[place + 1 :]] for cells in rows[1:]]
        else:
            rows.append([rng.choice(ODD), *row[1:]])
    return pd.DataFrame(rows[1:], columns=rows[0], dtype="str")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", WRITERS)
def test_any_damage_gives_answers_or_a_clear_error(layout, runs=8):
    rng, rows = random.Random(layout), WRITERS[layout](Quiz.of(0, people=12, items=4))
    for _ in range(runs):
        options = rng.choice([{}, {}, {"key": "ABCD"}, {"missing": ["-", 0]}, {"partial_credit": False}])
        try:
            answers = read_answers([damaged(rows, rng) for _ in range(rng.choice([1, 1, 2]))], **options)
        except InputError as error:
            assert "zyx" not in str(error).lower()
            continue
        assert answers.user_ids.is_unique and answers.item_ids.is_unique
        earned = answers.scores.data
        assert ((earned == -1) | ((earned > 0) & (earned <= answers.steps[answers.scores.indices]))).all()
