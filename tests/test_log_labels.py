"""A bank's questions get their labels from exports, by id or by text."""

import exports as write
import numpy as np
import pytest
from exports import OPTIONS, Quiz, save

from modeling_qde.files import read_items
from modeling_qde.model.errors import InputError
from modeling_qde.training.log_labels import label_from_log

QUIZ = Quiz.of(0, people=100)


def bank(ids="abcdefg"):
    """The quiz's questions but the first, backwards, after one that nobody answered."""
    stems = ["Unasked?", *(f"<p>{QUIZ.stem(i)}</p>" for i in range(5, 0, -1))]
    return read_items(
        [{"item_id": i, "question": s, "choices": OPTIONS} for i, s in zip(ids, stems, strict=False)]
    )


@pytest.mark.parametrize("writer", [write.moodle_responses, write.canvas, write.microsoft_forms])
def test_two_exports_label_a_bank_by_text(writer, tmp_path, caplog):
    header, *rows = writer(QUIZ)
    halves = [save(tmp_path / f"{n}.csv", [header, *rows[n::2]]) for n in (0, 1)]
    labelled = label_from_log(bank(), halves)
    assert [item.item_id for item in labelled.items] == [*"bcdef"]
    labels = [item.label for item in labelled.items]
    assert np.corrcoef(labels, QUIZ.right.mean(axis=0)[:0:-1])[0, 1] < -0.99
    assert all(0.2 < item.label_se < 0.5 and item.responses == 100 for item in labelled.items)
    assert "are not in the input" in caplog.text and QUIZ.stem(0) in caplog.text


def test_an_id_that_two_questions_share_labels_neither(tmp_path, caplog):
    labelled = label_from_log(
        bank(["q5", "q5", "q4", "q3", "q2", "q1"]), save(tmp_path / "a.csv", write.long(QUIZ))
    )
    assert [item.item_id for item in labelled.items] == ["q4", "q3", "q2", "q1"]
    assert "cannot be told apart in the input, and are left out: q5." in caplog.text


def test_places_in_a_quiz_are_not_taken_for_a_banks_order(tmp_path):
    with pytest.raises(InputError, match="Responses report"):
        label_from_log(bank(), save(tmp_path / "a.csv", write.moodle_grades(QUIZ)))


def test_labels_need_fifty_answers_and_may_be_discriminations(tmp_path):
    rows = write.canvas(QUIZ)
    with pytest.raises(InputError, match="50 answers"):
        label_from_log(bank(), save(tmp_path / "a.csv", rows[:50]))
    labelled = label_from_log(bank(), save(tmp_path / "a.csv", rows), label="discrimination")
    assert labelled.higher_is is None
    assert np.mean([item.label for item in labelled.items]) == pytest.approx(1.5, abs=0.5)
