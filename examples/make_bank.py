"""Writes the three files of docs/walkthrough.md: simulated arithmetic questions, and a simulated pilot."""

import math
import random

import pandas as pd

rng = random.Random(0)
WORDS = {"+": ("sum", -0.5), "-": ("difference", 0.0), "×": ("product", 0.9)}


def question(number):
    sign, digits = rng.choice(list(WORDS)), rng.randint(1, 4)
    b, a = sorted(rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(2))
    answer = {"+": a + b, "-": a - b, "×": a * b}[sign]
    choices = [answer + step for step in rng.sample([0, 1, 2, 10], 4)]
    return {
        "item_id": f"{number:04}",
        "group": WORDS[sign][0],
        "question": f"What is the {WORDS[sign][0]} {a} {sign} {b}?",
        **{f"choice_{letter}": choice for letter, choice in zip("abcd", choices, strict=True)},
        "key": "ABCD"[choices.index(answer)],
        "difficulty": round(WORDS[sign][1] + 0.7 * (digits - 2.5) + rng.gauss(0, 0.5), 2),
    }


questions = pd.DataFrame(map(question, range(220)))
questions[:200].to_excel("bank.xlsx", index=False)
questions[200:].drop(columns="difficulty").to_excel("new.xlsx", index=False)
answers = [
    (f"p{person}", item.item_id, int(rng.random() < 1 / (1 + math.exp(item.difficulty - ability))))
    for person, ability in enumerate(rng.gauss(0.3, 1) for _ in range(40))
    for item in questions[190:].itertuples()
]
pd.DataFrame(answers, columns=["user_id", "item_id", "correct"]).to_csv("pilot.csv", index=False)
