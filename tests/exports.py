"""A made-up class's answers, written as each testing system exports them."""

import csv
from dataclasses import dataclass

import numpy as np

OPTIONS = ("red", "green", "deep blue", "none")


@dataclass
class Quiz:
    right: np.ndarray
    chosen: np.ndarray
    key: np.ndarray
    points: list

    @classmethod
    def of(cls, seed, people=30, items=6):
        rng = np.random.default_rng(seed)
        odds = rng.normal(0, 1.5, (people, 1)) - np.linspace(-1.2, 1.2, items)
        right = rng.logistic(size=(people, items)) < odds
        right[0], right[1] = True, False
        key = rng.integers(0, 4, items)
        chosen = (key + ~right * rng.integers(1, 4, right.shape)) % 4
        return cls(right, chosen, key, rng.choice([0.5, 0.79, 1, 2], items).tolist())

    @property
    def items(self):
        return range(len(self.key))

    @property
    def people(self):
        return range(len(self.right))

    def stem(self, i):
        return f"Which colour, if any, has flag {i}?"

    def said(self, p, i):
        return OPTIONS[self.chosen[p, i]]

    def marks(self, p, i):
        return self.right[p, i] * self.points[i]

    def table(self, headers, person, block_headers, block):
        """Rows of a person's columns and then a block of columns for each item."""
        rows = [headers + [header for i in self.items for header in block_headers(i)]]
        return rows + [person(p) + [cell for i in self.items for cell in block(p, i)] for p in self.people]


def name(p):
    return f"Zyx{'abcdefghij'[p % 10]}{'klmnopqrst'[p // 10 % 10]}"


def address(p):
    return f"{name(p).lower()}@example.org"


MOODLE = {
    "en": ("Last name,First name,Email address,Status,Started,Completed,Duration,Grade", "Q. {}", "."),
    "de": ("Nachname,Vorname,E-Mail-Adresse,Status,Begonnen am,Beendet,Dauer,Bewertung", "F {}", ","),
    "hu": ("Vezetéknév,Keresztnév,E-mail cím,Állapot,Kezdés,Befejezés,Felhasznált idő,Pont", "{}. K.", ","),
    "ja": ("姓,名,メールアドレス,状態,開始日時,受験完了,所要時間,評点", "問題 {}", "."),
}
RESPONSES = {
    "en": ("Question {}", "Response {}", "Right answer {}"),
    "de": ("Frage {}", "Antwort {}", "Richtige Antwort {}"),
    "hu": ("{}. kérdés", "{}. válasz", "{}. helyes válasz"),
    "ja": ("問題 {}", "解答 {}", "正解 {}"),
}


def _moodle(quiz, language, block_headers, block):
    words, _, point = MOODLE[language]
    *headers, grade = words.split(",")
    time = "4 March 2024  9:05 AM"
    return quiz.table(
        [*headers, f"{grade}/10{point}00"],
        lambda p: [name(p), "Kim", address(p), "Done", time, time, "7 mins", f"5{point}00"],
        block_headers,
        block,
    )


def moodle_grades(quiz, language="en"):
    _, slot, point = MOODLE[language]

    def number(value):
        return f"{value:.2f}".replace(".", point)

    rows = _moodle(
        quiz,
        language,
        lambda i: [f"{slot.format(i + 1)} /{number(quiz.points[i])}"],
        lambda p, i: ["-" if p > 1 and quiz.chosen[p, i] == 3 != quiz.key[i] else number(quiz.marks(p, i))],
    )
    unfinished = [
        "Late",
        "Kim",
        "late@example.org",
        "Open",
        rows[1][4],
        "-",
        "-",
        "-",
        number(quiz.points[0]),
    ]
    average = ["Ø", *[""] * 6, number(5), *map(number, quiz.right.mean(axis=0) * quiz.points)]
    return [*rows, unfinished + ["-"] * (len(quiz.key) - 1), average]


def moodle_responses(quiz, language="en", parts=(0, 1, 2), order=lambda p, i: i):
    def block(p, slot):
        i = order(p, slot)
        choices = "\n; ".join(np.roll(OPTIONS, p))
        cells = f"{quiz.stem(i)}\n: {choices}", quiz.said(p, i), OPTIONS[quiz.key[i]]
        return [cells[part] for part in parts]

    return _moodle(
        quiz, language, lambda i: [RESPONSES[language][part].format(i + 1) for part in parts], block
    )


def canvas(quiz, headers=("name", "id", "section", "submitted", "attempt")):
    rows = quiz.table(
        list(headers),
        lambda p: [name(p), 500 + p, "A", "2024-03-04 09:05:00 UTC", 1],
        lambda i: [f"{9001 + i}: \n{quiz.stem(i)}\n", float(quiz.points[i])],
        lambda p, i: [quiz.said(p, i), float(quiz.marks(p, i))],
    )
    return [rows[0] + ["n correct", "score"], *([*row, 3, 3.5] for row in rows[1:])]


def google_forms(quiz, words=("Timestamp", "Total score", "Score", "Feedback")):
    return quiz.table(
        [*words[:2], "Who", f"Who [{words[2]}]", f"Who [{words[3]}]"],
        lambda p: ["2024/03/04 9:05:00 AM GMT+1", "3.00 / 6", name(p), "-- / 0", ""],
        lambda i: [quiz.stem(i), *(f"{quiz.stem(i)} [{word}]" for word in words[2:])],
        lambda p, i: [quiz.said(p, i), f"{quiz.marks(p, i):.2f} / {quiz.points[i]}", ""],
    )


def microsoft_forms(quiz, words=("Points - ", "Feedback - "), step=1):
    return quiz.table(
        ["ID", "Start time", "Email", "Name", "Total points"],
        lambda p: [p + 1, "3/4/24 9:05:00", "anonymous", "", 3],
        lambda i: [quiz.stem(i), *(word + quiz.stem(i) for word in words[::step])],
        lambda p, i: [quiz.said(p, i), *[quiz.marks(p, i), ""][::step]],
    )


def gradescope(quiz):
    rows = quiz.table(
        ["Name", "SID", "Total Score", "Status"],
        lambda p: [name(p), 7000 + p, 3, "Graded"],
        lambda i: [f"{i // 2 + 1}.{i % 2 + 1}: Flags ({quiz.points[i]} pts)"],
        lambda p, i: [quiz.marks(p, i)],
    )
    return [*rows, ["Absent", 1, "", "Missing", *[""] * len(quiz.key)]]


def zipgrade(quiz, version=lambda p: 1):
    return quiz.table(
        ["QuizName", "FirstName", "LastName", "StudentID", "Key Version"],
        lambda p: ["Flags", "Kim", name(p), 0, version(p)],
        lambda i: [f"{word}{i + 1}" for word in ("Stu", "PriKey", "Points", "Mark")],
        lambda p, i: [
            "ABCD"[quiz.chosen[p, i]],
            "ABCD"[quiz.key[i]],
            quiz.marks(p, i),
            "XC"[int(quiz.right[p, i])],
        ],
    )


def bubble_sheets(quiz):
    parts = ("Score", "Weight", "Student Response(s)", "Correct Response")
    return quiz.table(
        ["Last Name", "Total Score"],
        lambda p: [name(p), 3],
        lambda i: [f"Question {i + 1} {part}" for part in parts],
        lambda p, i: [quiz.marks(p, i), quiz.points[i], "ABCD"[quiz.chosen[p, i]], "ABCD"[quiz.key[i]]],
    )


def new_quizzes(quiz):
    return quiz.table(
        ["Name", "ID", "Attempt"],
        lambda p: [name(p), 500 + p, 1],
        lambda i: ["ItemID", "ItemType", quiz.stem(i), "EarnedPoints", "Status"],
        lambda p, i: [700 + i, "choice", quiz.said(p, i), quiz.marks(p, i), "Graded"],
    )


def pairs(quiz):
    return quiz.table(
        ["id"],
        lambda p: [p],
        lambda i: [f"Q{i + 1}", f"Q{i + 1}_score"],
        lambda p, i: [quiz.chosen[p, i], quiz.marks(p, i)],
    )


def wide(quiz, header="q{}", cell=lambda quiz, p, i: int(quiz.right[p, i]), person="Student"):
    return quiz.table(
        [person], lambda p: [name(p)], lambda i: [header.format(i + 1)], lambda p, i: [cell(quiz, p, i)]
    )


def scanner(quiz, options="ABCD", label="KEY"):
    header, *rows = wide(quiz, cell=lambda quiz, p, i: options[quiz.chosen[p, i]])
    return [header, *[[label, *(options[key] for key in quiz.key)]] * bool(label), *rows]


def points(quiz, header="Q{} ({} marks)"):
    return quiz.table(
        ["Pupil"],
        lambda p: [name(p)],
        lambda i: [header.format(i + 1, quiz.points[i])],
        lambda p, i: [quiz.marks(p, i)],
    )


def long(quiz, headers=("user_id", "item_id", "correct")):
    return [
        list(headers),
        *([name(p), f"q{i}", int(quiz.right[p, i])] for p in quiz.people for i in quiz.items),
    ]


def save(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def steps(answers):
    """The steps earned, in the file's order, with -1 for no answer."""
    scores = answers.scores.toarray()[np.argsort(answers.user_order)][:, np.argsort(answers.item_order)]
    return np.select([scores > 0, scores < 0], [scores, 0], -1)
