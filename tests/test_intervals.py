import numpy as np
import pytest

from modeling_qde.model.intervals import calibrate_intervals, half_width


def test_the_conformal_rank():
    intervals = calibrate_intervals([n * (-1) ** n for n in range(1, 30)], ["es"] * 29, range(29))
    assert [half_width(intervals, "es", level) for level in (0.5, 0.9, 0.96)] == [15, 27, 29]


def test_no_interval_without_grounds():
    assert calibrate_intervals([1.0] * 57, ["es"] * 57, [n // 3 for n in range(57)]) is None
    intervals = calibrate_intervals([1.0] * 29, ["es"] * 29, range(29))
    assert half_width(intervals, "es", 0.99) is None
    assert half_width(intervals, "fr", 0.9) is None


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.95])
def test_coverage_holds_in_each_stratum_with_heavy_tails(level):
    rng = np.random.default_rng(0)
    scales = {"es": 1.0, "cn": 0.5}
    errors = np.concatenate([scale * rng.standard_t(5, 4000) for scale in scales.values()])
    intervals = calibrate_intervals(errors.tolist(), ["es"] * 4000 + ["cn"] * 4000, range(8000))
    for stratum, scale in scales.items():
        covered = np.abs(scale * rng.standard_t(5, 20_000)) <= half_width(intervals, stratum, level)
        assert covered.mean() == pytest.approx(level, abs=0.02)


def test_a_large_easy_family_does_not_narrow_the_others_intervals():
    errors, families = [*range(1, 29), *[0.01] * 500], [*range(28), *[28] * 500]
    assert half_width(calibrate_intervals(errors, [""] * 528, families), "", 0.9) == 26


def test_a_condition_gets_its_own_width_if_it_is_common():
    errors, conditions = [1.0] * 40 + [3.0] * 40 + [9.0] * 5, [""] * 40 + ["blank"] * 40 + ["rare"] * 5
    intervals = calibrate_intervals(errors, [""] * 85, range(85), conditions=conditions)
    found = [half_width(intervals, "", 0.9, condition) for condition in ("", "blank", "rare")]
    assert found == [pytest.approx(1, rel=0.03), pytest.approx(3, rel=0.03), None]
