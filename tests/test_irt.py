"""The estimator, against a brute-force likelihood, other programs and known parameters."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp, softmax
from scipy.stats import norm

from modeling_qde.psychometrics import information
from modeling_qde.psychometrics.blocks import label_blocks
from modeling_qde.psychometrics.curves import GUESS, SLOPE
from modeling_qde.psychometrics.design import Design, Model
from modeling_qde.psychometrics.irt import fit_irt
from modeling_qde.psychometrics.item_fit import item_fit
from modeling_qde.psychometrics.likelihood import Likelihood
from modeling_qde.psychometrics.matrix import answer_matrix
from modeling_qde.psychometrics.simulation import simulate_log


def simulate(rng, difficulty, ability, length=None, *shape):
    return answer_matrix(*simulate_log(difficulty, ability, rng, length, *shape).to_numpy().T)


def fit(answers, parameters=1, group=None):
    group = np.zeros(answers.shape[0], int) if group is None else group
    return fit_irt(
        Design(answers, np.maximum(answers.max(axis=0).toarray(), 1).astype(int), group), Model(parameters)
    )


def chances(ability, thresholds, slope=1.0, guess=0.0):
    """Each score's chance at each ability, as textbooks write the partial credit model and the 3PL."""
    found = softmax(
        np.cumsum([0 * ability, *(slope * (ability - step) for step in thresholds)], axis=0), axis=0
    )
    return (1 - guess) * found + guess * np.eye(len(found))[-1][:, None]


def brute_force(answers, items, sd, points=61):
    grid, step = np.linspace(-7 * sd, 7 * sd, points, retstep=True)
    patterns, counts = np.unique(answers.toarray(), axis=0, return_counts=True)
    joint = norm.logpdf(grid, 0, sd)
    for column, item in zip(patterns.T, items, strict=True):
        joint = joint + (column != 0)[:, None] * np.log(chances(grid, *item))[np.maximum(column, 0)]
    return counts @ (logsumexp(joint, axis=1) + np.log(step))


def partial_credit(rng, thresholds, slopes, people):
    ability = rng.normal(size=people)
    steps = [
        (chances(ability, *item).cumsum(axis=0) < rng.random(people)).sum(axis=0)
        for item in zip(thresholds, slopes, strict=True)
    ]
    return answer_matrix(*np.indices((people, len(steps))).reshape(2, -1), np.transpose(steps).ravel())


@pytest.mark.parametrize(
    ("length", "sd", "parameters"), [(1, 1, 1), (5, 0.3, 1), (5, 3, 1), (60, 1, 3), (8, 1, 2), (1500, 2, 1)]
)
def test_likelihood_is_exact_for_short_and_long_tests(length, sd, parameters):
    rng, items = np.random.default_rng(length), max(length, 8)
    difficulty, slope = rng.normal(size=items), rng.uniform(0.5, 3, items) ** (parameters > 1)
    guess = np.full(items, 0.2 if parameters > 2 else 1e-20)
    answers = simulate(rng, difficulty, rng.normal(0, sd, 30), length, slope, guess)
    answers.resize(30, items)
    values = np.r_[np.c_[difficulty, np.log(slope), logit(guess)], [[0, -np.log(sd), 0]]]
    found = Likelihood(answers, np.ones(items, int), np.zeros(30, int), parameters)(values).log_likelihood
    expected = brute_force(answers, zip(difficulty[:, None], slope, guess, strict=True), sd, 1201)
    assert found == pytest.approx(expected, abs=0.005, rel=1e-6)


def test_partial_credit_estimates_and_errors_match_a_general_optimiser():
    answers = partial_credit(
        np.random.default_rng(0), [[-1], [0.5], [1], [-1, 0.5], [0.8, 0]], np.full(5, 1.3), 400
    )

    def cost(values):
        thresholds = [*values[:3, None], *(values[3 + n] + np.array([-1, 1]) * values[5 + n] for n in (0, 1))]
        return -brute_force(answers, zip(thresholds), np.exp(values[-1]))

    best, steps = minimize(cost, np.zeros(8)).x, 1e-3 * np.eye(8)
    curvature = [
        [cost(best + a + b) - cost(best + a) - cost(best + b) + cost(best) for a in steps] for b in steps
    ]
    found = fit(answers)
    assert [*found.difficulty, np.log(found.group_sd[0])] == pytest.approx([*best[:5], best[-1]], abs=0.002)
    assert found.se == pytest.approx(1e-3 * np.sqrt(np.diag(np.linalg.inv(curvature)))[:5], rel=0.02)


def test_the_3pl_agrees_with_r_mirt():
    """mirt 1.46.1 with the same priors: (a1, lnorm, log(1.2) + 0.25, 0.5), (g, norm, qlogis(0.2), 0.5)."""
    rng = np.random.default_rng(11)
    found = fit(
        simulate(rng, np.linspace(-1.5, 1.5, 8), rng.normal(size=3000), None, np.tile([1, 1.8], 4), 0.2), 3
    )
    slope, guess = np.exp(found.items[:, SLOPE]), expit(found.items[:, GUESS])
    assert found.difficulty == pytest.approx(
        [-1.717, -1.091, -0.691, -0.323, 0.155, 0.548, 1.143, 1.47], abs=0.003
    )
    assert slope == pytest.approx([0.945, 1.766, 1.027, 1.76, 0.92, 1.787, 0.805, 2.1], abs=0.003)
    assert guess == pytest.approx([0.208, 0.206, 0.168, 0.156, 0.172, 0.188, 0.185, 0.215], abs=0.003)
    assert found.se == pytest.approx([0.257, 0.151, 0.172, 0.103, 0.19, 0.084, 0.203, 0.1], rel=0.03)


@pytest.mark.parametrize(
    ("parameters", "difficulty", "second_group", "log_likelihood"),
    [
        (1, [-1.357, -1.303, -0.728, 0.017, 0.593, 1.347, 1.752, 2.349, 3.126], [1.124, 1.533], -6965.283),
        (2, [-1.307, -1.112, -0.49, -0.07, 0.517, 1.123, 1.813, 2.187, 2.898], [1.034, 1.499], -6933.508),
    ],
)
def test_two_groups_agree_with_r_tam(parameters, difficulty, second_group, log_likelihood):
    """TAM 4.3, which takes its zero, and with slopes its unit, from the first group."""
    rng = np.random.default_rng(12)
    ability = np.r_[rng.normal(0, 1, 1200), rng.normal(1, 1.3, 800)]
    log = simulate_log(np.linspace(-1.5, 2.5, 9), ability, rng, None, np.tile([0.8, 1.2, 1.6], 3))
    log = log[np.where(log["user_id"] < 1200, log["item_id"] < 6, log["item_id"] >= 3)]
    found = fit(answer_matrix(*log.to_numpy().T), parameters, np.repeat([0, 1], [1200, 800]))
    zero, unit = found.groups[0, 0], found.group_sd[0] if parameters > 1 else 1
    assert (found.difficulty - zero) / unit == pytest.approx(difficulty, abs=0.01)
    assert np.array([found.groups[1, 0] - zero, found.group_sd[1]]) / unit == pytest.approx(
        second_group, abs=0.01
    )
    assert found.log_likelihood == pytest.approx(log_likelihood, abs=0.01)


@pytest.mark.parametrize(
    ("people", "items", "length", "sd", "parameters", "repeats"),
    [
        (1000, 20, 5, 1, 1, 40),
        (150, 30, 30, 2, 1, 80),
        (30, 20, 20, 1, 1, 60),
        (100, 400, 400, 1, 1, 8),
        (500, 20, 20, 1, 2, 30),
        (3000, 400, 40, 1, 2, 2),
        (1500, 30, 30, 1, 3, 15),
    ],
)
def test_intervals_cover(people, items, length, sd, parameters, repeats):
    rng, errors, spreads = np.random.default_rng(1), [], []
    for _ in range(repeats):
        truth = rng.normal([0, 0.2, logit(0.2)], [1, 0.35, 0.4], (items, 3))
        slope, guess = np.exp(truth[:, 1] * (parameters > 1)), expit(truth[:, 2]) * (parameters > 2)
        found = fit(simulate(rng, truth[:, 0], rng.normal(0, sd, people), length, slope, guess), parameters)
        errors.append((found.items[:, :parameters] - truth[:, :parameters]) / found.items_se[:, :parameters])
        spreads.append(found.group_sd[0])
    assert np.mean(np.abs(errors) < 1.96, axis=(0, 1)) == pytest.approx(0.96, abs=0.03)
    assert np.mean(spreads) == pytest.approx(sd, rel=0.05)


def test_generalised_partial_credit_is_recovered_within_its_errors():
    rng, errors = np.random.default_rng(8), []
    for _ in range(15):
        thresholds, slopes = [rng.normal(size=1 + n % 4) for n in range(16)], rng.uniform(0.7, 1.7, 16)
        found = fit(partial_credit(rng, thresholds, slopes, 600), 2)
        errors.append(
            (found.items[:, :2] - np.c_[[*map(np.mean, thresholds)], np.log(slopes)]) / found.items_se[:, :2]
        )
    assert np.mean(np.abs(errors) < 1.96, axis=(0, 1)) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("parameters", [1, 2])
def test_clustered_errors_match_the_full_inverse_on_chained_forms(monkeypatch, parameters):
    rng = np.random.default_rng(2)
    person = np.repeat(np.arange(2000), 25)
    item = person // 200 * 20 + np.tile(np.arange(25), 2000)
    logits = rng.normal(0, 1.5, 2000)[person] - rng.normal(size=item.max() + 1)[item]
    answers = answer_matrix(person, item, rng.random(len(item)) < expit(logits))
    whole = fit(answers, parameters, np.arange(2000) // 200)
    monkeypatch.setattr(information, "_WHOLE", 0)
    clustered = fit(answers, parameters, np.arange(2000) // 200)
    assert clustered.items_se == pytest.approx(whole.items_se, rel=0.08)
    assert clustered.difficulty == pytest.approx(whole.difficulty, abs=0.02)


def test_items_with_one_answer_disturb_nothing():
    rng = np.random.default_rng(7)
    ability = rng.normal(size=300)
    core = simulate_log(np.zeros(10), ability, rng).to_numpy()
    lone = simulate_log(np.zeros(3000), ability, rng, 10).to_numpy() + np.array([0, 10, 0])
    found, alone = fit(answer_matrix(*np.vstack([core, lone]).T)), fit(answer_matrix(*core.T))
    assert [*found.difficulty[:10], *found.group_sd] == pytest.approx(
        [*alone.difficulty, *alone.group_sd], abs=1e-4
    )
    assert ((found.difficulty[lone[:, 1]] < found.ability[lone[:, 0]]) == lone[:, 2]).all()


def test_a_reversed_key_misfits_and_sound_items_do_not():
    rng = np.random.default_rng(4)
    person, item, correct = simulate_log(np.linspace(-1, 1, 20), rng.normal(size=1500), rng).to_numpy().T
    found = item_fit(fit(answer_matrix(person, item, correct ^ (item == 7))))
    assert np.flatnonzero(found.misfit).tolist() == [7]
    assert np.median([found.infit, found.outfit], axis=1) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(("items", "length"), [(20, 20), (200, 5)])
@pytest.mark.parametrize(("bridges", "blocks"), [(0, 2), (1, 2), (4, 2), (5, 1)])
def test_five_people_in_common_make_one_scale(items, length, bridges, blocks):
    rng = np.random.default_rng(5)
    people = 60 * items // length
    one, two = (simulate_log(np.zeros(items), np.zeros(people), rng, length).to_numpy() for _ in "12")
    label = label_blocks(answer_matrix(*np.vstack([one, two + np.array([people - bridges, items, 0])]).T))
    assert len(set(label)) == blocks
    assert len(set(label[:items])) == len(set(label[items:])) == 1


@pytest.mark.parametrize(("people", "items", "length"), [(2, 30, 30), (200, 300, 6)])
def test_a_thin_pilot_is_one_block(people, items, length):
    answers = simulate(np.random.default_rng(6), np.zeros(items), np.zeros(people), length)
    assert not label_blocks(answers).any()
