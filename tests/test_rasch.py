"""The array functions, against a brute-force likelihood and known parameters."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import norm

from modeling_qde.psychometrics import information
from modeling_qde.psychometrics.answers import answer_matrix
from modeling_qde.psychometrics.blocks import label_blocks
from modeling_qde.psychometrics.item_fit import item_fit
from modeling_qde.psychometrics.likelihood import Likelihood
from modeling_qde.psychometrics.rasch import fit_rasch
from modeling_qde.psychometrics.simulation import simulate_log


def simulate(rng, difficulty, ability, length=None):
    return answer_matrix(*simulate_log(difficulty, ability, rng, length).to_numpy().T)


def brute_force(answers, difficulty, sd, points=81):
    grid, step = np.linspace(-8 * sd, 8 * sd, points, retstep=True)
    signs, logits = answers.toarray(), grid - difficulty[:, None]
    joint = (signs > 0) @ log_expit(logits) + (signs < 0) @ log_expit(-logits) + norm.logpdf(grid, 0, sd)
    return (logsumexp(joint, axis=1) + np.log(step)).sum()


@pytest.mark.parametrize(("length", "sd"), [(1, 1), (5, 0.3), (5, 3), (60, 1), (1500, 2)])
def test_likelihood_is_exact_for_short_and_long_tests(length, sd):
    rng = np.random.default_rng(length)
    difficulty = rng.normal(size=max(length, 8))
    answers = simulate(rng, difficulty, rng.normal(0, sd, 30), length)
    found = Likelihood(answers)(difficulty, 0, sd).log_likelihood
    assert found == pytest.approx(brute_force(answers, difficulty, sd, 1601), abs=0.005)


def test_estimates_and_errors_match_a_general_optimiser():
    rng = np.random.default_rng(0)
    answers = simulate(rng, np.linspace(-1.5, 1.5, 6), rng.normal(0, 1.3, 400), 5)

    def cost(values):
        return -brute_force(answers, values[:-1], np.exp(values[-1]))

    best, steps = minimize(cost, np.zeros(7)).x, 1e-3 * np.eye(7)
    curvature = [
        [cost(best + a + b) - cost(best + a) - cost(best + b) + cost(best) for a in steps] for b in steps
    ]
    fit = fit_rasch(answers)
    assert [*fit.difficulty, np.log(fit.sd)] == pytest.approx(best, abs=0.002)
    assert fit.se == pytest.approx(1e-3 * np.sqrt(np.diag(np.linalg.inv(curvature)))[:-1], rel=0.04)


@pytest.mark.parametrize(
    ("people", "items", "length", "sd", "repeats"),
    [(1000, 20, 5, 1, 50), (150, 30, 30, 2, 80), (100, 400, 400, 1, 25)],
)
def test_intervals_cover(people, items, length, sd, repeats):
    rng, errors, spreads = np.random.default_rng(1), [], []
    for _ in range(repeats):
        truth = rng.normal(size=items)
        fit = fit_rasch(simulate(rng, truth, rng.normal(0, sd, people), length))
        errors.append((fit.difficulty - truth) / fit.se)
        spreads.append(fit.sd)
    assert np.mean(np.abs(errors) < 1.96) == pytest.approx(0.95, abs=0.025)
    assert np.mean(spreads) == pytest.approx(sd, rel=0.04)


def test_clustered_errors_match_the_full_inverse_on_chained_forms(monkeypatch):
    rng = np.random.default_rng(2)
    person = np.repeat(np.arange(1500), 25)
    item = person // 50 * 20 + np.tile(np.arange(25), 1500)
    logits = rng.normal(0, 1.5, 1500)[person] - rng.normal(size=item.max() + 1)[item]
    answers = answer_matrix(person, item, rng.random(len(item)) < expit(logits))
    clustered = fit_rasch(answers).se
    monkeypatch.setattr(information, "_CLUSTERS", 1000)
    assert clustered == pytest.approx(fit_rasch(answers).se, rel=0.04)


@pytest.mark.parametrize(("stages", "module"), [(20, 1), (3, 8)], ids=["adaptive", "multi-stage"])
def test_routed_designs_are_not_biased(stages, module):
    rng = np.random.default_rng(3)
    truth, ability = np.linspace(-2.5, 2.5, 60), rng.normal(size=8000)
    signs, guess = np.zeros((8000, 60)), np.zeros(8000)
    for stage in range(stages):
        distance = abs(truth - guess[:, None]) + rng.random(signs.shape) / 2 + 99 * abs(signs)
        item = distance.argsort(axis=1)[:, :module]
        chance = expit(ability[:, None] - truth[item])
        np.put_along_axis(signs, item, np.where(rng.random(item.shape) < chance, 1, -1), axis=1)
        guess = (abs(signs) @ truth + 2 * signs.sum(axis=1)) / ((stage + 1) * module + 2)
    fit = fit_rasch(answer_matrix(*signs.nonzero(), signs[signs.nonzero()] > 0))
    assert np.polyfit(truth, fit.difficulty, 1, w=1 / fit.se) == pytest.approx([1, 0], abs=0.04)


def test_items_with_one_answer_disturb_nothing():
    rng = np.random.default_rng(7)
    ability = rng.normal(size=300)
    core = simulate_log(np.zeros(10), ability, rng).to_numpy()
    lone = simulate_log(np.zeros(3000), ability, rng, 10).to_numpy() + np.array([0, 10, 0])
    fit, alone = fit_rasch(answer_matrix(*np.vstack([core, lone]).T)), fit_rasch(answer_matrix(*core.T))
    assert [*fit.difficulty[:10], fit.sd] == pytest.approx([*alone.difficulty, alone.sd])
    assert ((fit.difficulty[lone[:, 1]] < fit.ability[lone[:, 0]]) == lone[:, 2]).all()


def test_a_reversed_key_misfits_and_sound_items_do_not():
    rng = np.random.default_rng(4)
    person, item, correct = simulate_log(np.linspace(-1, 1, 20), rng.normal(size=1500), rng).to_numpy().T
    answers = answer_matrix(person, item, correct ^ (item == 7))
    found = item_fit(answers, fit_rasch(answers))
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
