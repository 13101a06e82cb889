import numpy as np
import pandas as pd
import pytest

from stockrepro.evaluation.selection import confidence_set, deflated_sharpe, luckiest


def test_bailey_and_lopez_de_prados_worked_example():
    hurdle = luckiest(100, np.sqrt(0.5 / 250))
    assert hurdle == pytest.approx(0.1132, abs=1e-4)
    assert deflated_sharpe(2.5 / np.sqrt(250), hurdle, 1250, -3, 10) == pytest.approx(0.9004, 1e-4)


@pytest.mark.parametrize("trials", [1, 10, 300])
def test_the_hurdle_is_the_best_that_luck_gives(trials):
    best = np.random.default_rng(0).normal(0, 2, (4000, trials)).max(axis=1)
    assert luckiest(trials, 2) == pytest.approx(best.mean(), abs=0.1)


def test_the_confidence_set_keeps_the_equals_and_their_twins_and_drops_the_worse():
    random = np.random.default_rng(0)
    shared = random.normal(0, 10, (400, 1))  # hides every difference from an unpaired test
    losses = pd.DataFrame(shared + random.normal([0, 0, 0.4], 1, (400, 3)), columns=[*"abc"])
    p = confidence_set(losses.assign(twin=losses["a"]))
    assert list(p.index[p > 0.05]) == ["a", "b", "twin"] and p["twin"] == p["a"]
    assert list(confidence_set(losses[["a"]].assign(twin=losses["a"]))) == [1, 1]
