from dataclasses import replace
from fnmatch import fnmatchcase

import pandas as pd
import pytest

from stockrepro.papers.dtml.baselines import ALSTM
from stockrepro.papers.dtml.study import measures
from stockrepro.papers.dtml.study.claims import CLAIMS, MARKETS
from stockrepro.papers.dtml.study.plan import STUDY
from stockrepro.study import Plan, Results

CUT_SHORT = "kdd17/after the plateau"


class Tuned(Plan):
    """Every tuning is won by its last point."""

    def tuning(self, name, metric):
        points = list(self.under(f"{name}/"))
        return pd.Series(range(len(points)), points)


@pytest.fixture(scope="module")
def plan():
    STUDY.declare(plan := Tuned(lambda fit: None))
    return plan


def test_every_fit_runs_for_its_papers_length(plan):
    fits = [fit for arm, fits in plan.arms.items() if arm != CUT_SHORT for fit in fits]
    assert {fit.model(fit.settings).stopped for fit in fits} == {"the paper's length"}


def test_the_arm_that_is_cut_short_repeats_the_headline_and_can_earn_no_verdict(plan):
    for short, whole in zip(plan.arms[CUT_SHORT], plan.arms["kdd17/dtml"], strict=True):
        assert short.seed == whole.seed
        assert short.settings == replace(whole.settings, first_epoch=21, epochs=40)
    assert CUT_SHORT not in plan.controls


def test_every_arm_has_a_control_and_the_same_seeds_as_its_rivals(plan):
    ungraded = ("tuning/", "control/", "leaders/", CUT_SHORT)
    arms = [arm for arm in plan.arms if not arm.startswith(ungraded)]
    assert arms == list(plan.controls)
    for data, seeds in zip(MARKETS, (10, 10, 10, 10, 3, 3), strict=True):
        assert {len(plan.arms[f"{data}/{n}"]) for n in ("dtml", *measures.BASELINES)} == {seeds}


def test_every_model_gets_six_settings_on_each_of_the_papers_own_sets(plan):
    for data in ("acl18", "kdd17"):
        for name in ("dtml", *measures.BASELINES):
            tried = [plan.arms[arm][0] for arm in plan.under(f"tuning/{data}/{name}/").values()]
            assert [fit.data for fit in tried] == [data] * 6
            assert plan.arms[f"{data}/{name}"][0] == tried[-1]


def test_the_adversarial_model_goes_on_from_the_chosen_alstm(plan):
    plain, adversarial = (plan.arms[f"kdd17/{name}"][0].settings for name in ("alstm", "adv-alstm"))
    assert vars(plain).items() <= vars(adversarial).items()
    assert plain == replace(ALSTM.defaults, window=15, hidden=16)


def test_one_pattern_names_the_headlines_tuning_seeds_and_control(plan):
    kinds = [arm.split("/")[0] for arm in plan.arms if fnmatchcase(arm, "*acl18/dtml*")]
    assert kinds == ["tuning"] * 6 + ["acl18"] + ["control"] * 2


def test_the_central_claims_come_first():
    assert [claim.central for claim in CLAIMS[:6]] == [True] * 5 + [False]


def trading(index, **returns):
    """Results on two days, in which each model's top three earn these returns."""

    class Traded(Results):
        def tallies(self, arm, table="test"):
            columns = {"top3-close:gross": returns[arm.split("/")[1].replace("-", "_")]}
            columns |= {"top3-close:luck": 0, "all-close:gross": 0, "close:index": index}
            days = pd.date_range("2020-01-01", periods=2)
            return [pd.DataFrame(columns | {"close:years": 1 / 252}, days)]

    return Traded(lambda fit: None)


@pytest.mark.parametrize(
    ("index", "best", "lead"), [(0.0, "adv-alstm", 0.23), (0.3, "the index", -0.25)]
)
def test_profits_compound_and_are_held_against_the_best_rival(index, best, lead):
    results = trading(index, dtml=[0.2, 0.2], lstm=[0.5, -0.5], adv_alstm=[0.1, 0.1])
    assert measures.profit("m/dtml", results).value == pytest.approx(0.44)
    over = measures.profit_lead("m", results)
    assert (over.value, over.naive_rule) == (pytest.approx(lead), f"no difference from {best}")


def test_the_smaller_fall_has_the_lead():
    results = trading(0.0, dtml=[0.2, -0.1], lstm=[0.5, -0.5])
    assert measures.drawdown_lead("m", results).value == pytest.approx(0.4)
