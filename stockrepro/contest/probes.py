"""What the contest keeps of every entrant's test forecasts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stockrepro.evaluation import Portfolio
from stockrepro.evaluation.forecasts import to_table
from stockrepro.evaluation.outcomes import rank_correlation
from stockrepro.study import Probe, Trial

ENSEMBLE = "ensemble"
FAST, SLOW = Portfolio(30, "open"), Portfolio(50, "open", drop=5)


def by_tenth(ranks: pd.DataFrame, returns: pd.DataFrame) -> pd.Series:
    """The mean daily return of each tenth of the scores, less that of all the stocks scored."""
    returns = returns.where(ranks.notna())
    excess = returns.sub(returns.mean(axis=1), axis=0)
    tenth = np.ceil(10 * ranks.rank(axis=1, pct=True))
    return pd.Series({t: excess.where(tenth == t).mean(axis=1).mean() for t in range(1, 11)})


def agreement(ranks: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The mean daily rank correlation between each two entrants' scores."""
    return pd.DataFrame(
        {a: {b: rank_correlation(ranks[a], ranks[b]).mean() for b in ranks} for a in ranks}
    )


def _entrants(trial: Trial) -> dict[str, pd.DataFrame]:
    model, market = trial.model, trial.market
    times = trial.split.test.decisions(market)
    ranks = model.ranks(market, times)
    tables = {"agreement": agreement(ranks)}
    ranks[ENSEMBLE] = model.combine(ranks)
    returns = model.target.returns(market).loc[times]
    tables["tenths"] = pd.DataFrame({name: by_tenth(grid, returns) for name, grid in ranks.items()})
    tables |= {f"{name} history": entrant.history for name, entrant in model.entrants.items()}
    return tables | {n: trial.tally(to_table(grid), [FAST, SLOW]) for n, grid in ranks.items()}


EVERY_ENTRANT = Probe("entrants", _entrants)
