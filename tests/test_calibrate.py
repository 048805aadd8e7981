"""`calibrate` and `qde calibrate`: logs, anchors, priors and the report."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from modeling_qde.cli import main
from modeling_qde.cli.terminal import print_table
from modeling_qde.model.errors import InputError
from modeling_qde.psychometrics import calibrate
from modeling_qde.psychometrics.simulation import simulate_log
from modeling_qde.reports.page import Page


def study(people=300, items=30, mean=0.0, seed=0):
    """True difficulties, a log in their order, and honest predictions of them."""
    rng = np.random.default_rng(seed)
    prediction = rng.normal(0, 0.8, items)
    truth = prediction + rng.normal(0, 0.6, items)
    log = simulate_log(truth, rng.normal(mean, 1, people), rng).sort_values(["user_id", "item_id"])
    priors = {"item_id": range(items), "prediction": prediction, "lower": prediction - 0.987}
    return truth, log.reset_index(drop=True), pd.DataFrame({**priors, "upper": prediction + 0.987})


def rescaled(priors, factor, offset=0):
    low, mid, high = np.sort(priors[["lower", "prediction", "upper"]].to_numpy() * factor + offset).T
    return priors.assign(prediction=mid, lower=low, upper=high)


def difficulties(*arguments, **options):
    return calibrate(*arguments, **options).items["difficulty"].to_numpy()


@pytest.mark.corpus
def test_lsat6_gives_the_published_values(data_dir):
    result = calibrate(data_dir / "lsat6.csv", ability_sd=1)
    assert result.items["difficulty"].tolist() == pytest.approx(
        [-2.872, -1.063, -0.258, -1.388, -2.219], abs=0.001
    )
    assert result.scales["log_likelihood"][0] == pytest.approx(-2473.054, abs=0.001)


@pytest.mark.corpus
def test_lsat7_and_science_give_the_published_values(data_dir):
    lsat, science = (calibrate(data_dir / f"irt/{name}.csv", irt="2pl") for name in ("LSAT7", "Science"))
    slope = lsat.items["discrimination"].to_numpy()
    assert slope == pytest.approx([0.988, 1.081, 1.706, 0.765, 0.736], abs=0.01)
    assert (-slope * lsat.items["difficulty"]).tolist() == pytest.approx(
        [1.856, 0.808, 1.804, 0.486, 1.855], abs=0.01
    )
    assert lsat.items["proportion_correct"].tolist() == pytest.approx([0.828, 0.658, 0.772, 0.606, 0.843])
    assert lsat.items["item_rest"].tolist() == pytest.approx([0.246, 0.247, 0.313, 0.223, 0.175], abs=0.001)
    assert lsat.scales.loc[0, ["log_likelihood", "alpha"]].tolist() == pytest.approx(
        [-2658.805, 0.453], abs=0.002
    )
    assert science.items["discrimination"].tolist() == pytest.approx([0.865, 0.841, 2.204, 0.724], abs=0.01)
    assert science.scales["log_likelihood"][0] == pytest.approx(-1612.683, abs=0.01)


@pytest.mark.corpus
def test_sat12_has_one_doubtful_key(data_dir):
    result = calibrate(data_dir / "irt/SAT12.csv", key="14523121312421534414334135131545")
    assert result.items["flags"][result.flagged("check key")].to_dict() == {
        31: "misfit; check key: 3 is likelier"
    }
    assert [result.items["item_rest"][31], result.scales["alpha"][0]] == pytest.approx(
        [0.037, 0.798], abs=0.001
    )


@pytest.mark.corpus
def test_intervals_cover_the_official_enem_values_given_their_anchors(data_dir):
    bank = pd.read_json(data_dir / "enem/items.jsonl", lines=True, dtype={"item_id": str})
    bank = bank.drop_duplicates("item_id", keep=False).dropna(subset="b").query("area == 'MT'")
    log, covered = pd.read_csv(data_dir / "enem/responses.csv", dtype=str), []
    for _, block in bank[["item_id", "a", "b", "c"]].groupby(bank["year"]):
        pilot = log[log["item_id"].isin(block["item_id"])]
        result = calibrate(pilot, anchors=block.sample(20, random_state=0))
        new = result.items[~result.flagged("anchor")].merge(block)
        covered += [*(abs(new["difficulty"] - new["b"]) < 1.96 * new["se"])]
    assert np.mean(covered) > 0.85


@pytest.mark.corpus
def test_each_enem_scale_is_one_area(data_dir):
    items = calibrate(data_dir / "enem/responses.csv", min_responses=50).items
    bank = pd.read_json(data_dir / "enem/items.jsonl", lines=True, dtype={"item_id": str})
    assert len(items) == 1111
    assert items.merge(bank).groupby("scale")["area"].nunique().max() == 1


@pytest.mark.parametrize("id_header", ["user_id", "Candidate", None])
def test_wide_and_shuffled_logs_give_the_same(id_header):
    log = study()[1].sample(frac=0.8, random_state=0)
    wide = log.pivot(index="user_id", columns="item_id", values="correct").rename_axis(id_header)
    long = calibrate(log).items.sort_values("item_id", key=lambda ids: ids.astype(int), ignore_index=True)
    pd.testing.assert_frame_equal(calibrate(wide).items, long, atol=1e-5)


def test_rules_remove_and_count_rows():
    log = study()[1].assign(timestamp="2024-01-02")
    later = log[:40].assign(correct=1, timestamp="2024-01-10")
    rare, blank = log[:1].assign(item_id=99), log[:3].assign(correct=None, timestamp="2024-01-01")
    partial = log.assign(correct=log["correct"].astype(float).replace(0, 0.5))
    result = calibrate(pd.concat([later, blank, partial, rare]), partial_credit=False)
    assert result.removed[["rows", "items"]].to_numpy().tolist() == [[3, 0], [40, 0], [1, 1]]
    pd.testing.assert_frame_equal(result.items, calibrate(log).items)


def test_rare_items_of_a_routed_test_are_not_reported_but_still_inform_the_fit():
    log = study()[1]
    total = log[log["item_id"] < 20].groupby("user_id")["correct"].sum()
    routed = log[(log["item_id"] < 20) | log["user_id"].isin(total.nlargest(40).index)]
    island = study(20, seed=1)[1] + np.array([5000, 100, 0])
    result = calibrate(pd.concat([island, routed]), min_responses=50)
    pd.testing.assert_frame_equal(result.items, calibrate(routed, min_responses=1).items[:20])
    assert result.scales[["items", "people"]].to_numpy().tolist() == [[20, 300]]


def test_extreme_items_and_people_are_finite_and_flagged():
    log = study()[1]
    log.loc[(log["item_id"] == 0) | (log["user_id"] == 0), "correct"] = 1
    log.loc[log["item_id"] == 1, "correct"] = 0
    result = calibrate(log[(log["user_id"] > 0) | (log["item_id"] != 1)])
    assert result.items["flags"][[0, 29]].tolist() == ["all right; at bound", "all wrong; at bound"]
    assert result.items["difficulty"][[0, 29]].tolist() == [-5, 5]
    assert result.abilities["flags"][0] == "all right"
    assert np.isfinite(result.items[["se", "infit", "outfit"]]).all(axis=None)
    assert 1 < result.abilities["ability"][0] < 5


def test_the_other_scaling_divides_by_1_7():
    log = study()[1]
    assert 1.7 * difficulties(log, scaling=1.7, ability_sd=1) == pytest.approx(
        difficulties(log, ability_sd=1.7)
    )


def test_anchors_set_the_scale_and_a_drifted_one_does_not():
    truth, log, _ = study(3000, mean=1)
    bank = pd.DataFrame({"item_id": range(6), "difficulty": truth[:6] + np.eye(6)[2] * 1.5})
    other = study(seed=1)[1] + np.array([5000, 100, 0])
    result = calibrate(pd.concat([log, other]), anchors=bank)
    items = result.items
    assert items["difficulty"][:6].tolist() == bank["difficulty"].tolist()
    assert np.flatnonzero(result.flagged("drifted")).tolist() == [2]
    assert items["drift"][2] == pytest.approx(-1.5, abs=0.2)
    assert (items["difficulty"][6:30] - truth[6:]).mean() == pytest.approx(0, abs=0.06)
    assert result.scales["ability_mean"].tolist() == pytest.approx([1, 0], abs=0.08)
    assert items["scale"].tolist() == ["bank"] * 30 + ["scale-1"] * 30


@pytest.mark.parametrize(
    ("factor", "message"), [(-1, "runs against"), (1 / 1.7, "another unit"), (100, "cannot be linked")]
)
def test_anchors_on_a_foreign_scale_are_refused(factor, message):
    truth, log, _ = study(2000)
    with pytest.raises(InputError, match=message):
        calibrate(log, anchors={"item_id": range(30), "difficulty": truth * factor})


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (lambda b: np.clip(np.round(b + 3), 1, 5), "ratings"),
        (lambda b: np.clip(np.round(9 - 2 * b * np.resize([1, -1, -1], len(b))), 3, 15) / 3, "ratings"),
        (lambda b: expit(-b), "shares correct"),
        (lambda b: expit(b), "shares correct"),
    ],
)
def test_ratings_and_shares_are_no_anchors(convert, kind, rows):
    truth, log, _ = study()
    with pytest.raises(InputError, match=f"look like {kind}"):
        calibrate(log, anchors={"item_id": range(rows), "difficulty": convert(truth[:rows])})


@pytest.mark.parametrize(("low", "high", "shift"), [(0, 1, 0), (-2, 2, 3)])
def test_logits_in_the_range_of_shares_or_ratings_are_anchors(low, high, shift):
    truth, log, _ = study(1000)
    chosen = np.flatnonzero((truth > low) & (truth < high))
    found = difficulties(log, anchors={"item_id": chosen, "difficulty": truth[chosen] + shift})
    assert (found - truth).mean() == pytest.approx(shift, abs=0.1)


@pytest.mark.parametrize(("names", "scaling"), [(["a", "c"], 1), (["discrimination", "guessing"], 1.7)])
def test_anchors_keep_their_slopes_and_guessing(names, scaling):
    rng = np.random.default_rng(0)
    truth, slope = rng.normal(0.5, 0.8, 30), rng.uniform(1, 2.5, 30)
    log = simulate_log(truth, rng.normal(0.7, 1.3, 2000), rng, None, slope, 0.2).sort_values("item_id")
    bank = pd.DataFrame({"item_id": range(30), "difficulty": truth / scaling, names[0]: slope, names[1]: 0.2})
    result = calibrate(log, anchors=bank[:12], scaling=scaling)
    assert result.irt == "3pl" and not result.flagged("drifted").any()
    assert result.items[["discrimination", "guessing"]][:12].to_numpy() == pytest.approx(
        bank[names][:12].to_numpy()
    )
    assert (abs(result.items["difficulty"] - bank["difficulty"]) < 1.96 * result.items["se"])[
        12:
    ].mean() > 0.85
    assert result.scales.loc[0, ["ability_mean", "ability_sd"]].tolist() == pytest.approx(
        [0.7 / scaling, 1.3 / scaling], abs=0.08
    )
    with pytest.raises(InputError, match=r"come from the 3PL.*irt='3pl'"):
        calibrate(log, anchors=bank, irt="rasch")


def test_a_banks_choices_are_not_its_parameters_and_a_repeated_row_is_harmless():
    truth, log, _ = study()
    bank = pd.DataFrame({"item_id": range(8), "difficulty": truth[:8]})
    with_choices = pd.concat([bank, bank[:2]]).assign(A=2, B=3, C=0.5)
    assert difficulties(log, anchors=with_choices) == pytest.approx(difficulties(log, anchors=bank))


def test_an_earlier_result_anchors_a_later_one_under_the_2pl():
    first = calibrate(study(600)[1], irt="2pl")
    later = calibrate(study(600, mean=1)[1], anchors=first.items[:15])
    assert later.irt == "2pl" and later.scales["ability_mean"][0] == pytest.approx(1, abs=0.15)


def test_priors_beat_either_source_and_cover_with_an_abler_group():
    errors, plain, covered = [], [], []
    for seed in range(20):
        truth, log, priors = study(12, 40, mean=1, seed=seed)
        items = calibrate(log, priors=priors).items
        errors.append(items["difficulty"] - truth)
        covered.append(abs(errors[-1]) < 1.96 * items["se"])
        plain.append(np.std(difficulties(log, min_responses=1) - truth))
    assert np.mean(errors) == pytest.approx(0, abs=0.06)
    assert np.std(errors) < 0.85 * min(0.6, np.mean(plain))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("factor", [1, 1 / 1.7])
def test_the_link_finds_the_unit_and_does_not_undo_shrinkage(factor):
    _, log, priors = study(60, 400)
    result = calibrate(log, priors=rescaled(priors, factor))
    assert [result.stretch, result.widening] == pytest.approx([1 / factor] * 2, rel=0.12)


def test_priors_follow_the_anchors_origin():
    truth, log, priors = study(30, 60)
    found = difficulties(
        log, priors=rescaled(priors, 1, 1.5), anchors={"item_id": range(20), "difficulty": truth[:20]}
    )
    assert (found - truth)[20:].mean() == pytest.approx(0, abs=0.25)


def test_direction_and_level_of_priors_are_respected():
    _, log, priors = study(20)
    expected, easiness = pytest.approx(difficulties(log, priors=priors), abs=0.002), rescaled(priors, -1)
    assert difficulties(log, priors=easiness.assign(higher_is="easier")) == expected
    assert difficulties(log, priors=easiness.assign(en_target_word="house")) == expected
    assert difficulties(log, priors=easiness, priors_higher_is="easier") == expected
    half = priors.assign(
        lower=priors["prediction"] - 0.4047, upper=priors["prediction"] + 0.4047, interval_level=0.5
    )
    assert difficulties(log, priors=half) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: rescaled(p, -1), "runs against"),
        (lambda p: rescaled(p, 100, 500), "cannot be linked"),
        (lambda p: rescaled(p, 0.1, 0.5), "look like shares correct"),
        (lambda p: rescaled(p, 0.5, 3), "look like ratings"),
        (lambda p: rescaled(p, 0.1), "cannot be linked"),
        (lambda p: p.assign(higher_is="more discriminating"), "predicts no difficulties"),
        (lambda p: p.assign(scale=["a", "b"] * 15), "scales 'a' and 'b'"),
        (lambda p: p.assign(item_id=range(100, 130)), "no item of"),
        (lambda p: p.assign(item_id=0), "row 2, column item_id"),
        (lambda p: p.assign(interval_level=90), "row 1, column interval_level"),
    ],
)
def test_unusable_priors_are_refused(change, message):
    _, log, priors = study(40)
    with pytest.raises(InputError, match=message):
        calibrate(log, priors=change(priors))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user_id,item_id,correct\na,x,1\nb,x,2\n", "row 3, column correct"),
        ("user_id,item_id,correct\na,x,1\n,x,0\n", "row 3, column user_id"),
        ("user_id,item_id,correct\na,x,1\n", "--min-responses"),
        ("user_id,item_id,correct,timestamp\na,x,1,\na,x,0,5\n", "row 2, column timestamp"),
    ],
)
def test_a_bad_log_is_named_and_nothing_is_written(tmp_path, capsys, text, message):
    (tmp_path / "log.csv").write_text(text)
    assert main(["calibrate", str(tmp_path / "log.csv"), "--output", str(tmp_path / "out.csv")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


def test_the_command_writes_items_abilities_and_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth, log, _ = study()
    names = np.array(["007", "<script>x</script>", "NA", *map(str, range(27))])
    log.assign(item_id=names[log["item_id"]]).to_csv("log.csv", index=False)
    pd.DataFrame({"item_id": names[:5], "b": truth[:5]}).to_csv("bank.csv", index=False)
    options = "--anchors bank.csv --column difficulty=b --abilities people.csv --report r.html --output"
    assert main(["calibrate", "log.csv", *options.split(), "bank.csv"]) == 1
    assert main(["calibrate", "log.csv", *options.split(), "items.csv"]) == 0
    items = pd.read_csv("items.csv", dtype=str, keep_default_na=False)
    assert list(items)[:8] == [
        "item_id",
        "difficulty",
        "se",
        "responses",
        "infit",
        "outfit",
        "scale",
        "flags",
    ]
    assert items["item_id"].tolist() == names.tolist()
    assert len(pd.read_csv("people.csv")) == 300
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count('<img src="data:image/svg+xml') >= 5
    assert "&lt;script&gt;x" in page and "<script" not in page


def test_only_an_earlier_calibration_is_replaced_unasked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    study(30, 5)[1].to_csv("log.csv", index=False)
    assert (
        main(["calibrate", "log.csv", "--irt", "2pl", "--output", "items.csv", "--abilities", "people.csv"])
        == 0
    )
    assert main(["calibrate", "log.csv", "--output", "items.csv"]) == 0
    pd.read_csv("items.csv").assign(comment="mine").to_csv("noted.csv", index=False)
    pd.DataFrame({"item_id": [1], "question": ["2 + 2?"], "difficulty": [0.1]}).to_excel(
        "bank.xlsx", index=False
    )
    for name in ("bank.xlsx", "noted.csv", "people.csv"):
        before = (tmp_path / name).read_bytes()
        assert main(["calibrate", "log.csv", "--output", name]) == 1
        assert "--overwrite" in capsys.readouterr().err and (tmp_path / name).read_bytes() == before


def test_a_class_gets_its_key_checked_and_no_pupil_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    right = study(30, 12)[1].pivot(index="user_id", columns="item_id", values="correct")
    sheet = right.replace({1: "A", 0: "B"}).add_prefix("q").assign(name=[f"pupil{n}" for n in range(30)])
    sheet.assign(room=["north", "south"] * 15, seat=range(30)).to_csv("class.csv", index=False)
    flags = "--groups room --ignore seat --output i.csv --options o.csv --abilities a.csv --report r.html"
    assert main(["calibrate", "class.csv", "--key", "AAAAAAAAAAAB", *flags.split()]) == 0
    printed = capsys.readouterr().out
    items, options, page, abilities = (
        (tmp_path / name).read_text("utf-8") for name in ("i.csv", "o.csv", "r.html", "a.csv")
    )
    assert "wide table" in printed and "Check the key of q11" in printed and "north" in printed
    assert "check key: A is likelier" in items and "q11: check key" in page.replace("misfit; ", "")
    assert "pupil" not in printed + items + options + page and "pupil29" in abilities


def test_pages_and_terminal_tables_keep_text_as_text(capsys):
    frame = pd.DataFrame({"<i>": ["[/bold] :smile:", "b"], "value": [np.nan, 1.0]})
    print_table(frame, "[red]")
    assert "[/bold] :smile:" in capsys.readouterr().out
    page = Page("<i>", "<i>")
    page.table(frame, "<i>", limit=1)
    with page.figure('"><i>') as figure:
        figure.subplots().set_xlabel(r"$\unknown$")
    assert "<i>" not in page.html() and "Rows not shown: 1" in page.html()


def test_calibration_does_not_import_torch():
    code = "import sys, modeling_qde.reports.calibration; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
