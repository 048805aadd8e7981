"""Plain tables and logs: what is an item, a person and a mark; keys; and several files together."""

import exports as write
import numpy as np
import pandas as pd
import pytest
from exports import Quiz, save, steps

from modeling_qde.files.answers import Wording, match_items, read_answers
from modeling_qde.model.errors import InputError

QUIZ = Quiz.of(0, people=60)
RIGHT = QUIZ.right.astype(int)
WORDS = ["house", "age", "school", "total", "name", "river"]


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def table(names=None):
    rows = write.wide(QUIZ)
    return frame([["Student", *names], *rows[1:]] if names else rows)


def reads_right(source, **options):
    return steps(read_answers(source, **options)).tolist() == RIGHT.tolist()


@pytest.mark.parametrize("names", [None, WORDS])
@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("gender", np.arange(60) % 2),
        ("Passed", np.where(RIGHT.sum(axis=1) > 3, "yes", "no")),
        ("yhteensä", RIGHT.sum(axis=1)),
        ("Part 1 total", RIGHT[:, :3].sum(axis=1)),
        ("luokka", ["7a", "7b"] * 30),
        ("rt1", np.linspace(1, 9, 60)),
    ],
)
def test_columns_about_people_are_named_and_left_out(names, header, cells):
    for place in (1, 7):
        source = table(names)
        source.insert(place, header, cells)
        assert reads_right(source)
        assert f"Columns left out: {header!r}." in read_answers(source).understood


@pytest.mark.parametrize(
    "rows",
    [
        [["Class average", *RIGHT.mean(axis=0).round(2)]],
        [["keskiarvo", *RIGHT.mean(axis=0).round(2)]],
        [["", *(f"{share:.0%}" for share in RIGHT.mean(axis=0))]],
        [["Correct", *RIGHT.sum(axis=0)]],
        [["Min", *[0] * 6], ["Mean", *RIGHT.mean(axis=0)], ["Max", *[1] * 6]],
    ],
)
def test_summary_rows_are_no_people(rows):
    assert reads_right(frame(write.wide(QUIZ) + rows))


@pytest.mark.parametrize(
    "names",
    [
        ["add_1", "add_2", "add_3", "fractions", "ratio", "area"],
        ["bb0f8c53", "1e8eb563", "47e72a77", "33f4a2cc", "91750d2f", "b9b2d479"],
        ["q1", "q2", "q3", "q4", "q5", "bonus (max 1)"],
    ],
)
def test_items_need_not_be_numbered_alike(names):
    assert reads_right(table(names))


@pytest.mark.parametrize("header", ["key", "correct"])
def test_a_log_of_options_with_their_key(header):
    log = frame(write.long(QUIZ, ("user_id", "item_id", "response"))).assign(response=QUIZ.chosen.ravel())
    assert reads_right(log.assign(**{header: np.tile(QUIZ.key, 60)}))


def test_people_may_be_called_max_and_min():
    source = table()
    source.loc[[2, 59, 58], "Student"] = ["Max", "Min", "P"]
    assert reads_right(source)


def test_ids_that_differ_by_a_no_break_space_are_one_person():
    log = frame(write.long(QUIZ))
    forms = ("Kim {}", "Kim\xa0{}", "Kim\u202f{}", "Kim {}\xa0")
    log["user_id"] = [forms[n % 4].format(name) for n, name in enumerate(log["user_id"])]
    assert reads_right(log)


def test_a_logs_people_are_not_its_row_numbers_or_first_names():
    log = frame(write.long(QUIZ, ("Last name", "Question", "Score")))
    assert reads_right(log.assign(id=range(len(log)), first_name="Kim"))


def test_the_attempt_column_outranks_time_and_order():
    log = frame(write.long(QUIZ)).assign(attempt=9, timestamp="2024-01-02")
    assert reads_right(pd.concat([log.assign(attempt=10, correct=1, timestamp="2024-01-01"), log]))


def test_marks_become_steps():
    answers = read_answers(
        {"q1/2": [0, 0.5, 2, 2], "q2/3": [3, 3, 3, 0], "q3/4": [1, 2, 3, 2], "q4/1": [0, 0, -0.25, 1]}
    )
    assert steps(answers).T.tolist() == [[0, 1, 2, 2], [1, 1, 1, 0], [1, 2, 3, 2], [0, 0, 0, 1]]
    assert answers.steps.tolist() == [2, 1, 4, 1]
    assert answers.credit[0, :3].tolist() == [0, 0.25, 1]


def test_fine_marks_are_rounded_to_tenths_or_count_as_wrong():
    source = {"essay (max 100)": np.arange(101), "talk (max 100)": np.arange(101)[::-1]}
    assert steps(read_answers(source))[[0, 1, 14, 16, 99, 100], 0].tolist() == [0, 1, 1, 2, 9, 10]
    assert steps(read_answers(source, partial_credit=False))[:, 0].tolist() == [0] * 100 + [1]


def test_ratings_from_one_start_at_step_zero():
    ratings = RIGHT[:, :3] + RIGHT[:, 3:]
    assert steps(read_answers(pd.DataFrame(ratings + 1))).tolist() == ratings.tolist()


def test_a_row_or_column_of_maxima():
    header, *rows = write.wide(QUIZ, cell=lambda quiz, p, i: int(quiz.right[p, i]))
    answers = read_answers(frame([header, ["Points Possible", *[2] * 6], *rows]))
    assert answers.credit[0].tolist() == [0, 0.5, 1]
    assert read_answers(frame(write.long(QUIZ)).assign(max_points=2)).credit[0].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("codes", [[9], [8, 9], [99], [-99], [-1], [6, 7, 96]])
def test_missing_codes_are_refused_until_named(codes):
    cells = RIGHT.copy()
    cells[::4, :3] = np.resize(codes, (15, 3))
    with pytest.raises(InputError) as refusal:
        read_answers(pd.DataFrame(cells))
    assert f"missing={[str(code) for code in codes]}" in str(refusal.value)
    answers = read_answers(pd.DataFrame(cells), missing=codes)
    assert steps(answers).tolist() == np.where(np.isin(cells, codes), -1, cells).tolist()
    assert answers.left_out["no answer"] == 45


@pytest.mark.parametrize("seed", range(5))
def test_a_code_next_to_the_marks_is_told_from_partial_credit(seed):
    right = Quiz.of(seed, people=150, items=12).right.astype(int)
    assert read_answers(pd.DataFrame(right[:, ::2] + right[:, 1::2])).steps.tolist() == [2] * 6
    right[np.random.default_rng(seed).random(right.shape) < 0.1] = 2
    with pytest.raises(InputError, match=r"missing=\['2'\]"):
        read_answers(pd.DataFrame(right))


def test_spss_labels_mark_missing_codes_and_groups(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    source = pd.DataFrame(2.0 - RIGHT).add_prefix("v").assign(sex=[1.0, 2.0] * 30)
    source.iloc[5, 0], source.iloc[6, 1] = 9, 3
    labels = {1.0: "Correct", 2.0: "Wrong", 3.0: "Not reached", 9.0: "ei vastausta"}
    labels = dict.fromkeys(source, labels) | {"sex": {1.0: "f", 2.0: "m"}}
    pyreadstat.write_sav(source, tmp_path / "a.sav", variable_value_labels=labels)
    answers, expected = read_answers(tmp_path / "a.sav", groups="sex"), RIGHT.copy()
    expected[5, 0] = expected[6, 1] = -1
    assert steps(answers).tolist() == expected.tolist()
    assert answers.groups[np.argsort(answers.user_order)].tolist() == ["f", "m"] * 30


@pytest.mark.parametrize(("header", "unused"), [("freq", 1), ("lukumäärä", 0)])
def test_patterns_count_as_their_people(header, unused):
    patterns = table().drop(columns="Student").value_counts().rename(header).reset_index()
    answers = read_answers(pd.concat([patterns, patterns[:unused].assign(**{header: 0})]))
    assert (answers.counts @ (answers.scores > 0)).tolist() == RIGHT.sum(axis=0).tolist()
    assert answers.counts.sum() == 60


def test_ignore_takes_columns_and_items():
    assert reads_right(table().assign(q7=1), ignore=["Q7"])
    assert read_answers(frame(write.long(QUIZ)), ignore=["q0"]).item_ids[0] == "q1"
    with pytest.raises(InputError, match="names no column or item"):
        read_answers(table(), ignore=["q9"])


def test_every_way_to_give_a_key(tmp_path):
    source, key = frame(write.scanner(QUIZ, label="")), ["ABCD"[k] for k in QUIZ.key]
    rows = [[f"q{i + 1}", option] for i, option in enumerate(key)]
    files = [
        [["item_id", "key"], *rows[::-1]],
        [["Question", "Correct answer"], *([item[1:], option.lower()] for item, option in rows)],
        rows,
        list(zip(*rows, strict=True)),
        [key],
        [[option] for option in key],
    ]
    paths = [save(tmp_path / f"{n}.csv", cells) for n, cells in enumerate(files)]
    for given in (key, "".join(key), ", ".join(key), " ".join(key), dict(rows), *paths):
        assert reads_right(source, key=given), given


def test_several_letters_are_a_set_or_alternatives():
    source = {"q1": ["AC", "c, a", "A", "ABC"], "q2": ["A", "B", "C", "D"]}
    assert steps(read_answers(source, key="A C,B/D")).T.tolist() == [[1, 1, 0, 0], [0, 1, 0, 1]]


def one_cell(text):
    source = table().astype(object)
    source.iloc[7, 3] = text
    return source


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (one_cell(2), {}, "row 8, column q3: '2' is not a score"),
        (one_cell("Zyx"), {}, "row 8, column q3: its text is not a mark"),
        (table(WORDS).assign(ikä=np.arange(60) % 5 + 18), {}, r"ignore=\['ikä'\]"),
        (frame(write.scanner(QUIZ, label="")), {}, "chosen options.*key="),
        (frame(write.scanner(QUIZ, "1234", label="")), {}, "may be options.*key="),
        (frame(write.scanner(QUIZ, "1234", label="")), {"key": "ABCDAB"}, "nobody chose"),
        (frame(write.scanner(QUIZ, label="")), {"key": "ABC"}, "3 options for 6 items"),
        (pd.DataFrame(RIGHT + 1), {}, "from 1 to 2"),
        (frame(write.wide(QUIZ)[1:]), {}, "no header"),
        (frame(write.long(QUIZ)[1:]), {}, "no header"),
        (table().set_index("Student").T.rename_axis("item_id").reset_index(), {}, "a row for each item"),
        (table(WORDS).set_index("Student").T.rename_axis("sana").reset_index(), {}, "a row for each item"),
        (table().replace(0, None), {}, "write 0 for wrong"),
        (pd.DataFrame({"Zyx 110100": ["Zyy 010111"]}), {}, "fixed-width"),
        (frame(write.long(QUIZ, ("oppilas", "tehtävä", "pisteet"))), {}, "a row for each answer"),
        (frame(write.long(QUIZ, ("user_id", "item_id", "ok"))), {}, "no column correct"),
        (frame(write.long(QUIZ, ("user_id", "tehtävä", "correct"))), {}, "a row for each answer"),
        (frame(write.long(QUIZ, ("oppilas", "item_id", "correct"))), {}, "no column user_id"),
        (table(), {"groups": "class"}, "no column for groups='class'"),
        (frame(write.long(QUIZ)).assign(form=range(360)), {"groups": "form"}, "row 2, column form"),
    ],
)
def test_what_is_unclear_is_refused_for_its_cause(source, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_answers(source, **options)
    assert "Zyx" not in str(refusal.value)


@pytest.mark.parametrize("writer", [write.moodle_responses, write.canvas, write.gradescope, write.wide])
def test_two_classes_exports_of_one_quiz_share_their_items(writer):
    header, *rows = writer(QUIZ)
    assert reads_right([frame([header, *rows[:25]]), frame([header, *rows[25:]])])


@pytest.mark.parametrize("writer", [write.moodle_grades, write.wide])
def test_two_quizzes_do_not_share_their_numbers(writer, tmp_path):
    other = Quiz.of(1, people=60)
    answers = read_answers(
        [save(tmp_path / "one.csv", writer(QUIZ)), save(tmp_path / "two.csv", writer(other))]
    )
    assert steps(answers).tolist() == np.hstack([RIGHT, other.right]).tolist()
    assert answers.item_ids[6].lower() == "two: q1"


def test_other_people_who_find_other_items_hard_took_another_quiz():
    first, second = (pd.DataFrame(Quiz.of(seed, 200).right).add_prefix("x") for seed in (0, 1))
    names = [f"q{n}" for n in range(1, 7)]
    answers = read_answers([first.set_axis(names, axis=1), second.set_axis(names[::-1], axis=1)])
    assert answers.scores.shape == (400, 12)


def test_grades_and_responses_of_one_quiz_are_counted_once():
    answers = read_answers([frame(write.moodle_grades(QUIZ)), frame(write.moodle_responses(QUIZ))])
    assert steps(answers).tolist() == RIGHT.tolist()
    assert answers.questions["question"][0] == QUIZ.stem(0)


def test_row_numbers_name_nobody_in_another_file():
    halves = [half.assign(Student=range(1, 31)) for half in (table()[:30], table()[30:])]
    assert reads_right(halves)


def test_linked_forms_share_the_items_that_they_name():
    answers = read_answers([table().iloc[:30, :5], table().iloc[30:, [0, 3, 4, 5, 6]]])
    assert (steps(answers) >= 0).sum(axis=0).tolist() == [30, 30, 60, 60, 30, 30]


def test_items_match_by_text_before_their_place():
    answers = read_answers(frame(write.moodle_responses(QUIZ)))
    bank = [
        Wording(QUIZ.stem(2).upper() + " [image]", write.OPTIONS),
        Wording(QUIZ.stem(1), ("a", "b", "c", "red")),
        *[Wording(QUIZ.stem(0), write.OPTIONS[::-1])] * 2,
        Wording(QUIZ.stem(3), (*write.OPTIONS, "x")),
        Wording(QUIZ.stem(3), (*write.OPTIONS, "y")),
    ]
    assert match_items(answers, ["Q1", "Q2", "", "", "", ""], bank).tolist() == [2, -1, 0, -2, -1, -1]


def test_a_larger_banks_numbers_are_not_places_in_a_quiz():
    answers = read_answers(frame(write.moodle_grades(QUIZ)))
    assert match_items(answers, [*"654321"]).tolist() == [5, 4, 3, 2, 1, 0]
    assert (match_items(answers, [*"1234567"]) < 0).all()
