import numpy as np
import pytest

from modeling_qde.model.intervals import calibrate_intervals, half_width


def test_the_conformal_rank():
    intervals = calibrate_intervals([n * (-1) ** n for n in range(1, 30)], ["es"] * 29, items=29)
    assert [half_width(intervals, "es", level) for level in (0.5, 0.9, 0.96)] == [15, 27, 29]


def test_no_interval_without_grounds():
    assert calibrate_intervals([1.0] * 57, ["es"] * 57, items=19) is None
    intervals = calibrate_intervals([1.0] * 29, ["es"] * 29, items=29)
    assert half_width(intervals, "es", 0.99) is None
    assert half_width(intervals, "fr", 0.9) is None


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.95])
def test_coverage_holds_in_each_stratum_with_heavy_tails(level):
    rng = np.random.default_rng(0)
    scales = {"es": 1.0, "cn": 0.5}
    errors = np.concatenate([scale * rng.standard_t(5, 4000) for scale in scales.values()])
    intervals = calibrate_intervals(errors.tolist(), ["es"] * 4000 + ["cn"] * 4000, items=4000)
    for stratum, scale in scales.items():
        covered = np.abs(scale * rng.standard_t(5, 20_000)) <= half_width(intervals, stratum, level)
        assert covered.mean() == pytest.approx(level, abs=0.02)
