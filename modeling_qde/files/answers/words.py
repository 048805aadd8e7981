"""What people call the columns and rows of an answer file, where their shape does not tell."""

import re
import unicodedata
from functools import lru_cache


def tokens(text: str) -> list[str]:
    """The words and numbers of a header, without case or accents."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+|\d+", plain)


@lru_cache(maxsize=4096)
def squeezed(text: str) -> str:
    return "".join(tokens(text))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(squeezed, text.split()))


# Where a file has several columns of one list, the earlier word wins.
PERSON = _words("""
    user_id student_id person_id candidate_id learner_id participant_id respondent_id examinee_id subject_id
    anon_student_id sid uid pid id username user login student person candidate learner pupil participant
    respondent examinee student_number student_no candidate_number id_number external_id custom_id
    zipgrade_id matrikelnummer matrícula schüler alumno estudiante aluno élève étudiant studente leerling
    学号 学籍番号 학번
""")
NAME = _words("""
    name full_name student_name first_name last_name surname given_name family_name vorname nachname nombre
    apellido apellidos nom prénom nome sobrenome cognome naam voornaam achternaam imię nazwisko имя фамилия
    фио 姓名 氏名 名前 姓 名 이름
""")
ITEM = _words("""
    item_id question_id problem_id task_id item problem task item_name content_id qid question aufgabe frage
    pregunta questão domanda vraag вопрос 题目 問題
""")
SCORE = _words("""
    correct is_correct answered_correctly resp score item_score points points_earned mark marks outcome
    accuracy richtig punkte correcto puntos acerto pontos
""")
RESPONSE = _words("response answer chosen option selected choice antwort respuesta resposta réponse")
MAXIMUM = _words("""
    max maximum max_points max_score max_marks points_possible possible_points possible out_of full_marks
    maximalpunktzahl max_punkte máximo barème 满分
""")
KEY = _words("""
    key answer_key correct_answer correct_answers right_answer correct_option answers answer solution correct
    master lösung lösungen schlüssel clave solución gabarito corrigé clé chiave sleutel klucz ключ 答案
    标准答案 正答 正解 정답
""")
TIME = _words("timestamp")
ATTEMPT = _words("attempt attempt_number attempt_no try wave versuch intento tentativa tentative tentativo")
COUNT = _words("freq frequency count counts n obs häufigkeit anzahl frecuencia frequência effectif fréquence")
VERSION = _words("key_version")
SUMMARY = _words("""
    average averages avg median total totals std stdev standard_deviation minimum p_value percent percentage
    proportion facility difficulty count correct percent_correct proportion_correct number_correct mittelwert
    durchschnitt summe gesamt promedio moyenne somme totale gemiddelde średnia среднее итого 平均 平均分 合计
    合計 평균
""")
SUMMARY_OR_NAME = _words("mean min sum sd p n media suma soma")
OF_ALL = _words("overall group class item score")
TOTAL = _words("total sum subtotal percent gesamt summe somme suma soma totale итого 总分 合计 合計")
"""Among the words of a header, these say that it is no item even if it is numbered."""
DETAIL = _words("rt time duration latency seconds confidence comment feedback cov zeit tiempo temps tempo")
ABOUT = frozenset((
    *PERSON, *NAME, *MAXIMUM, *TIME, *ATTEMPT, *TOTAL, *DETAIL,
    *_words("""
        email mail gender sex female male age class group section school teacher grade year cohort form
        booklet version condition treatment country language date passed pass failed result correct status
        score points marks average mean percentage rank weight theta ability geschlecht alter klasse gruppe
        schule bestanden note punkte sexo género edad idade grupo curso turma escuela aprobado aprovado nota
        sexe classe groupe réussi sesso età geslacht leeftijd klas płeć wiek klasa пол возраст класс группа
        性别 性別 年龄 年齢 班级 성별
    """),
))  # fmt: skip
"""Columns about a person."""
NO_ANSWER = re.compile(
    r"(?i)missing|omit|not (reached|admin|answered|presented|applic)|no (answer|response)|skipped|refused"
    r"|fehlend|ausgelassen|keine angabe|nicht (bearbeitet|erreicht)|perdido|omiso|manquant|mancante"
)
"""How the labels of SPSS files describe a code that is no score."""
