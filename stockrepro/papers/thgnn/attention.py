"""What a trained THGNN attends to."""

import numpy as np
import pandas as pd
import torch
from torch_geometric.utils import degree, dense_to_sparse, scatter

from stockrepro.evaluation.metrics import Sums
from stockrepro.market import Market
from stockrepro.papers.thgnn.features import CLOSE
from stockrepro.papers.thgnn.model import THGNN
from stockrepro.papers.thgnn.network import SOURCES

BINS = 5
FEWEST_SENDERS = 10
KINDS = ["learned", "uniform", "learned in all", "uniform in all"]


@torch.no_grad()
def senders(model: THGNN, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
    """A row for each linked stock, day and relation: the mean attention on the edges it sends on.

    `uniform` is what those edges would get if every stock weighed its neighbours equally.
    """
    panel, network, parts = model.panel(market, times[0]), model.network, []
    for day in panel.days(times):
        features, *graphs = panel.inputs(day)
        encodings, stocks = network.encode(network.standardise(features)), len(features)
        for relation, graph in zip(SOURCES[1:], graphs, strict=True):
            attention = getattr(network, relation).attention(encodings, graph).mean(dim=1)
            (receiver, sender), _ = dense_to_sparse(graph)
            degrees = degree(sender, stocks)
            columns = {
                "degree": degrees,
                "return": (-features[:, -2, CLOSE]).expm1(),
                "learned": scatter(attention[receiver, sender], sender, 0, stocks, "mean"),
                "uniform": scatter(1 / degrees[receiver], sender, 0, stocks, "mean"),
            }
            table = pd.DataFrame({name: values.cpu().numpy() for name, values in columns.items()})
            time = panel.market.times[day]
            parts.append(table[table["degree"] > 0].assign(relation=relation, time=time))
    return pd.concat(parts, ignore_index=True)


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """A table of `senders`, averaged within fifths of the degree and of the return."""
    if table.empty:
        return table

    def fifths(values: pd.Series) -> pd.Series:
        return values.groupby(np.ceil(values.rank(pct=True) * BINS)).transform("median")

    binned = table.groupby("relation")[["degree", "return"]].transform(fifths)
    groups = table.groupby(["relation", binned["degree"], binned["return"]])
    return groups[["learned", "uniform"]].mean().reset_index()


def trends(table: pd.DataFrame) -> pd.DataFrame:
    """By time, from `senders`: how attention ranks with the degree and with the size of the move.

    A column is `relation:trait:attention`. `in all` is the sum over a sender's edges.
    """
    table = table.assign(move=table["return"].abs())
    for name in ("learned", "uniform"):
        table[f"{name} in all"] = table[name] * table["degree"]
    groups = table.groupby(["time", "relation"])[["degree", "move", *KINDS]]
    rows: dict[pd.Timestamp, dict[str, float]] = {}
    for (time, relation), linked in groups:
        # Rounded, so that equal shares tie.
        matrix = linked.astype(float).round(6).corr("spearman", min_periods=FEWEST_SENDERS)
        for trait in ("degree", "move"):
            if matrix.loc[trait, KINDS].notna().all():
                values = {**matrix.loc[trait, KINDS], "days": 1}
                rows.setdefault(time, {}).update(
                    {f"{relation}:{trait}:{name}": value for name, value in values.items()}
                )
    return pd.DataFrame.from_dict(rows, orient="index").reindex(table["time"].unique()).fillna(0)


def mean_trend(sums: Sums, relation: str, trait: str, kind: str) -> np.ndarray:
    """From the columns of `trends`, summed over days."""
    return sums[f"{relation}:{trait}:{kind}"] / sums[f"{relation}:{trait}:days"]


@torch.no_grad()
def source_weights(model: THGNN, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
    """[day, source]"""
    panel = model.panel(market, times[0])
    days = panel.days(times)
    weights = [model.network(*panel.inputs(day))[1].tolist() for day in days]
    return pd.DataFrame(weights, panel.market.times[days], model.network.sources)
