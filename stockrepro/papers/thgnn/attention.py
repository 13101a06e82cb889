"""What a trained THGNN attends to."""

import pandas as pd
import torch
from torch_geometric.utils import degree, dense_to_sparse, scatter

from stockrepro.market import Market
from stockrepro.papers.thgnn.features import CLOSE
from stockrepro.papers.thgnn.model import THGNN
from stockrepro.papers.thgnn.network import SOURCES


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
            parts.append(table[table["degree"] > 0].assign(relation=relation))
    return pd.concat(parts, ignore_index=True)


@torch.no_grad()
def source_weights(model: THGNN, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
    """[day, source]"""
    panel = model.panel(market, times[0])
    days = panel.days(times)
    weights = [model.network(*panel.inputs(day))[1].tolist() for day in days]
    return pd.DataFrame(weights, panel.market.times[days], SOURCES)
