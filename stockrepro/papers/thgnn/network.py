"""THGNN's network, equation by equation (Xiang et al., 2022, section 3). It reads one day."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, leaky_relu

from stockrepro.baselines.summaries import LastState, position_codes
from stockrepro.learning.ranking import LossSettings
from stockrepro.learning.scaling import Standardise
from stockrepro.papers.thgnn.features import GraphSettings

SOURCES = ("self", "positive", "negative")
SLOPE = 0.2


@dataclass(frozen=True)
class THGNNSettings(GraphSettings, LossSettings):
    width: PositiveInt = 128  # the paper's d_in, d_v and d_enc
    key_width: PositiveInt = 512  # d_hidden
    encoder_heads: PositiveInt = 8
    graph_width: PositiveInt = 256  # d_att
    query_width: PositiveInt | None = None  # d_q, where it differs from d_att
    graph_heads: PositiveInt = 4
    activation: Literal["sigmoid", "tanh"] = "sigmoid"  # of equation 5, where the paper names none
    gru: bool = False  # as the encoder, as in the authors' released code
    # The ablations of Table 3, and the single sources of Figure 5.
    encoder: bool = True
    graph_attention: bool = True
    source_attention: bool = True
    sources: Literal["all", "self", "positive", "negative"] = "all"

    @property
    def encoded(self) -> int:
        if not self.encoder:
            return self.window * self.input_width
        return self.width if self.gru else self.window * self.width


class PriceEncoder(nn.Module):
    """Equations 1 to 3: one layer of attention over each stock's own window."""

    positions: Tensor

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.encoder_heads
        self.scale = width**-0.5
        self.embed = nn.Linear(settings.input_width, width)
        self.query = nn.Linear(width, self.heads * settings.key_width, bias=False)
        self.key = nn.Linear(width, self.heads * settings.key_width, bias=False)
        self.value = nn.Linear(width, self.heads * width, bias=False)
        self.output = nn.Linear(self.heads * width, width, bias=False)
        self.register_buffer("positions", position_codes(settings.window, width))

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embed(features) + self.positions  # [stock, step, width]
        query, key, value = (
            layer(tokens).unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [stock, head, step, _]
            for layer in (self.query, self.key, self.value)
        )
        attended = (query @ key.mT * self.scale).softmax(dim=-1) @ value
        return self.output(attended.transpose(1, 2).flatten(2)).flatten(1)  # [stock, step * width]


class GraphAttention(nn.Module):
    """Equations 4 to 6: each stock gathers its neighbours' encodings, for one relation."""

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        encoded, heads = settings.encoded, settings.graph_heads
        self.activate = {"sigmoid": torch.sigmoid_, "tanh": torch.tanh_}[settings.activation]
        self.score = nn.Linear(encoded, 2 * heads, bias=False)  # a, as its two halves
        self.output = nn.Linear(heads * encoded, settings.graph_width, bias=False)

    def attention(self, encodings: Tensor, graph: Tensor) -> Tensor:
        """[receiver, head, sender]. A stock with no neighbour gets a row of zeros."""
        as_sender, as_receiver = self.score(encodings).chunk(2, dim=-1)  # each [stock, head]
        scores = leaky_relu(as_receiver[:, :, None] + as_sender.T, SLOPE)
        edges = graph[:, None]
        return scores.masked_fill(~edges, -1e9).softmax(dim=-1) * edges

    def forward(self, encodings: Tensor, graph: Tensor) -> Tensor:
        messages = self.attention(encodings, graph) @ encodings  # [stock, head, encoded]
        return self.output(self.activate(messages).flatten(1))


class HeterogeneousAttention(nn.Module):
    """Equations 8 and 9: one weight a day for each of the three sources."""

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        query_width = settings.query_width or settings.graph_width
        self.transform = nn.Linear(settings.graph_width, query_width)
        self.query = nn.Linear(query_width, 1, bias=False)

    def forward(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        importance = self.query(self.transform(sources).tanh()).mean(dim=(1, 2))  # [source]
        weights = importance.softmax(dim=0)
        return (weights[:, None, None] * sources).sum(0), weights


class EvenNeighbours(GraphAttention):
    """An ablation: every neighbour counts the same, which leaves one head."""

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__(replace(settings, graph_heads=1))

    def attention(self, encodings: Tensor, graph: Tensor) -> Tensor:
        edges = graph[:, None].to(encodings.dtype)
        return edges / edges.sum(dim=-1, keepdim=True).clamp(min=1)


class EvenSources(nn.Module):
    """An ablation: every source counts the same."""

    def forward(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        return sources.mean(dim=0), sources.new_full([len(sources)], 1 / len(sources))


def gru_encoder(settings: THGNNSettings) -> nn.Module:
    return LastState(nn.GRU, settings.input_width, settings.width)


class THGNNNetwork(nn.Module):
    encoder_type = PriceEncoder
    graph_type = GraphAttention

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        width = settings.graph_width
        encoder = gru_encoder if settings.gru else self.encoder_type
        gather = self.graph_type if settings.graph_attention else EvenNeighbours
        self.sources = SOURCES if settings.sources == "all" else (settings.sources,)
        self.standardise = Standardise(settings.input_width)
        self.encode = encoder(settings) if settings.encoder else nn.Flatten()
        self.own = nn.Linear(settings.encoded, width)
        self.positive, self.negative = gather(settings), gather(settings)
        self.combine = (
            HeterogeneousAttention(settings) if settings.source_attention else EvenSources()
        )
        self.predict = nn.Linear(width, 1)

    def forward(
        self, features: Tensor, positive: Tensor, negative: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits [stock], and the weights of the sources."""
        encodings = self.encode(self.standardise(features))
        messages = {
            "self": lambda: self.own(encodings),
            "positive": lambda: self.positive(encodings, positive),
            "negative": lambda: self.negative(encodings, negative),
        }
        combined, weights = self.combine(torch.stack([messages[name]() for name in self.sources]))
        return self.predict(combined).squeeze(-1), weights


class FoldedEncoder(PriceEncoder):
    """Up to its softmax the encoder is linear, so its wide matrices multiply out beforehand.

    A token is `z E`, where `z` joins the 6 features to a one-hot position. A head's scores are
    then `z M z'` for one 26 x 26 matrix M, whatever the width of its queries and keys.
    """

    def forward(self, features: Tensor) -> Tensor:
        stocks, steps, _ = features.shape
        one_hot = torch.eye(steps, dtype=features.dtype, device=features.device)
        z = torch.cat([features, one_hot.expand(stocks, -1, -1)], dim=-1)  # [stock, step, 26]
        embedding = torch.cat([self.embed.weight.T, self.positions + self.embed.bias])  # E
        query, key, value = (
            layer(embedding).unflatten(-1, (self.heads, -1)).transpose(0, 1)  # [head, 26, _]
            for layer in (self.query, self.key, self.value)
        )
        form = query @ key.mT * self.scale  # M: [head, 26, 26]
        output = value @ self.output.weight.T.unflatten(0, (self.heads, -1))  # [head, 26, width]

        asking = (z @ form.transpose(0, 1).flatten(1)).view(stocks, steps * self.heads, -1)
        attended = (z @ asking.mT).softmax(dim=1).mT @ z  # [stock, step * head, 26]
        return (attended.view(stocks, steps, -1) @ output.flatten(0, 1)).flatten(1)


class LinkedGraphAttention(GraphAttention):
    """Works on edges, not on all pairs. Stocks with no neighbour all share one row."""

    def forward(self, encodings: Tensor, graph: Tensor) -> Tensor:
        if not graph.is_cpu:  # a GPU would have to wait for the list of edges
            return super().forward(encodings, graph)
        linked = graph.any(dim=1).nonzero().squeeze(1)
        encodings = encodings.index_select(0, linked)
        receiver, sender = graph[linked][:, linked].nonzero().T.contiguous()
        attention = self.on_edges(encodings, receiver, sender)
        heads, count = len(attention), partial(torch.arange, device=graph.device)
        # A bag of edges for each linked stock and head, then empty bags for the shared row.
        bag, order = (receiver * heads + count(heads)[:, None]).flatten().sort(stable=True)
        messages = embedding_bag(
            sender.repeat(heads)[order],
            encodings,
            offsets=torch.searchsorted(bag, count((len(linked) + 1) * heads)),
            mode="sum",
            per_sample_weights=attention.flatten()[order],
        )
        row = torch.full((len(graph),), len(linked), device=graph.device)
        row[linked] = count(len(linked))
        return self.output(self.activate(messages).view(len(linked) + 1, -1)).index_select(0, row)

    def on_edges(self, encodings: Tensor, receiver: Tensor, sender: Tensor) -> Tensor:
        """The attention as [head, edge]."""
        as_sender, as_receiver = self.score(encodings).T.chunk(2)  # each [head, stock]
        receiver, sender = (ends.expand(len(as_sender), -1) for ends in (receiver, sender))
        scores = leaky_relu(as_receiver.gather(1, receiver) + as_sender.gather(1, sender), SLOPE)
        empty = torch.zeros_like(as_receiver)
        peak = empty.scatter_reduce(1, receiver, scores.detach(), "amax", include_self=False)
        odds = (scores - peak.gather(1, receiver)).exp()
        return odds / empty.scatter_add(1, receiver, odds).gather(1, receiver)


class FastTHGNNNetwork(THGNNNetwork):
    """The same function of the same parameters, in about a tenth of the time."""

    encoder_type = FoldedEncoder
    graph_type = LinkedGraphAttention
