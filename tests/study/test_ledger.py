from dataclasses import replace
from operator import methodcaller

import pytest

from stockrepro.evaluation.intervals import Estimate
from stockrepro.papers.dtml.baselines import Logistic
from stockrepro.study import Claim, Control, Study
from stockrepro.study.claims import grade
from stockrepro.study.engine import Run
from stockrepro.study.figures import by_period, learning_curves
from stockrepro.study.ledger import COLUMNS, ledger
from stockrepro.study.store import Store
from tests.study.toy import RULE, InProcess

BEATS, UNCLEAR = Estimate(0.02, 0.01, 0.03), Estimate(0.01, -0.01, 0.03)
LOSES = Estimate(-2, -3, -1)


@pytest.mark.parametrize(
    ("published", "setup", "lead", "others", "verdict"),
    [
        (0.575, "same data", BEATS, {}, "reproduced"),
        (0.575, "same data", UNCLEAR, {}, "matched"),
        (0.575, "same market", LOSES, {}, "inconclusive"),
        (0.59, "same data", BEATS, {}, "inconclusive"),  # inside the interval, but too far off
        (0.61, "same data", BEATS, {}, "weaker"),
        (0.61, "same data", BEATS, {"deviation": 0.03}, "reproduced"),
        (0.61, "same data", UNCLEAR, {}, "not reproduced"),
        (0.61, "substitute", UNCLEAR, {}, "does not carry over"),
        (0.61, "same data", BEATS, {"better": "lower"}, "reproduced"),
        (0.45, "same data", BEATS, {"better": "lower"}, "weaker"),
        (None, "substitute", BEATS, {}, "reproduced"),
        (None, "substitute", UNCLEAR, {}, "inconclusive"),
        (None, "same market", LOSES, {}, "not reproduced"),
        (None, "substitute", LOSES, {}, "does not carry over"),
    ],
)
def test_the_grading_rule(published, setup, lead, others, verdict):
    claim = Claim("", "", published, setup, None, **others)
    assert grade(claim, Estimate(0.56, 0.52, 0.60), 0.5, lead) == verdict


def test_a_verdict_has_to_be_earned(tmp_path):
    def fit(**changes):
        return replace(RULE, model=Logistic, settings=Logistic.sized("paper", window=2, **changes))

    patient = fit(patience=2, learning_rate=0.03, batch_size=8192)
    finds, misses = Control("reversal", "accuracy"), Control("noise", "accuracy")

    def declare(plan):
        plan.add("earned", [patient], 2, finds)
        plan.add("capped", [fit(epochs=1)], control=finds)
        plan.add("blind", [patient], control=misses)
        plan.add("no graph", [patient], control=replace(finds, graph_free=lambda fit: fit))
        plan.add("no news", [patient], control=replace(finds, price_only=lambda fit: fit))
        plan.add("unchecked", [patient])
        plan.add("rule", [RULE])

    arms = ["earned", "capped", "blind", "no graph", "no news", "unchecked", "rule"]
    claims = [Claim(a, "", 0.99, "same data", methodcaller("compare", a, "accuracy")) for a in arms]
    claims.append(
        Claim("both", "", None, "same data", methodcaller("versus", "rule", "capped", "MCC"))
    )
    study, store = Study("toy", declare, claims, tmp_path / "records"), Store(tmp_path)
    assert ledger(study, study.results(store))["setup"].str.contains("not run yet").all()

    Run(study, store).finish(InProcess())
    rows = ledger(study, study.results(store)).set_index("claim", drop=False)
    assert list(rows) == COLUMNS and rows["lead"].notna().all()
    assert rows.index[rows["verdict"] != "not tested"].tolist() == ["earned", "rule"]
    assert rows.index[~rows["trained_out"]].tolist() == ["capped", "both"]
    assert rows.index[~rows["control_passed"]].tolist() == arms[2:-1]
    reasons = {"capped": "cap stopped 1 of its 1", "blind": "misses", "no graph": "graph-free"}
    reasons["no news"] = "price-only twin"
    assert all(reason in rows["setup"][arm] for arm, reason in reasons.items())
    earned = rows.loc["earned"]
    assert earned["seeds"] == 2 and earned["lead"] == pytest.approx(
        earned["ours"] - earned["naive"]
    )
    assert earned["tolerance"] == pytest.approx((0.99 - earned["naive"]) / 4)
    by_month = by_period(study.results(store), claims[0])
    assert list(by_month.index) == ["2012-03", "2012-04", "2012-05"]
    assert "2 by patience" in learning_curves(study.results(store), "earned").caption
    crowded = study.results(store)
    crowded.arms["earned"] *= 20
    drawn = learning_curves(crowded, "earned")
    assert "every 4" in drawn.caption and "40 by patience" in drawn.caption
    assert len(drawn.figure.axes[0].lines) == 2 * 10  # a curve and a dot each
