"""THGNN's network, equation by equation (Xiang et al., 2022, section 3). It reads one day."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from stockrepro.learning.loop import Schedule
from stockrepro.learning.scaling import Standardise
from stockrepro.papers.thgnn.features import NAMES

SOURCES = ("self", "positive", "negative")


@dataclass(frozen=True)
class THGNNSettings(Schedule):
    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 3e-4
    window: Annotated[int, Field(ge=3)] = 20
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.6
    width: PositiveInt = 128  # the paper's d_in, d_v and d_enc
    key_width: PositiveInt = 512  # d_hidden
    encoder_heads: PositiveInt = 8
    graph_width: PositiveInt = 256  # d_att and d_q
    graph_heads: PositiveInt = 4


class PriceEncoder(nn.Module):
    """Equations 1 to 3: one layer of attention over each stock's own window."""

    positions: Tensor

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.encoder_heads
        self.scale = width**-0.5
        self.embed = nn.Linear(len(NAMES), width)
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
        encoded, heads = settings.window * settings.width, settings.graph_heads
        self.score = nn.Linear(encoded, 2 * heads, bias=False)  # a, as its two halves
        self.output = nn.Linear(heads * encoded, settings.graph_width, bias=False)

    def attention(self, encodings: Tensor, graph: Tensor) -> Tensor:
        """[receiver, head, sender]. A stock with no neighbour gets a row of zeros."""
        as_sender, as_receiver = self.score(encodings).chunk(2, dim=-1)  # each [stock, head]
        scores = leaky_relu(as_receiver[:, :, None] + as_sender.T, 0.2)
        edges = graph[:, None]
        return scores.masked_fill(~edges, -1e9).softmax(dim=-1) * edges

    def forward(self, encodings: Tensor, graph: Tensor) -> Tensor:
        messages = self.attention(encodings, graph) @ encodings  # [stock, head, encoded]
        return self.output(messages.sigmoid().flatten(1))


class HeterogeneousAttention(nn.Module):
    """Equations 8 and 9: one weight a day for each of the three sources."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.query = nn.Linear(width, 1, bias=False)

    def forward(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        importance = self.query(self.transform(sources).tanh()).mean(dim=(1, 2))  # [source]
        weights = importance.softmax(dim=0)
        return (weights[:, None, None] * sources).sum(0), weights


class THGNNNetwork(nn.Module):
    encoder_type = PriceEncoder
    graph_type = GraphAttention

    def __init__(self, settings: THGNNSettings) -> None:
        super().__init__()
        self.standardise = Standardise(len(NAMES))
        self.encode = self.encoder_type(settings)
        self.own = nn.Linear(settings.window * settings.width, settings.graph_width)
        self.positive, self.negative = self.graph_type(settings), self.graph_type(settings)
        self.combine = HeterogeneousAttention(settings.graph_width)
        self.predict = nn.Linear(settings.graph_width, 1)

    def forward(
        self, features: Tensor, positive: Tensor, negative: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits [stock], and the weights of the three sources."""
        encodings = self.encode(self.standardise(features))
        sources = [
            self.own(encodings),
            self.positive(encodings, positive),
            self.negative(encodings, negative),
        ]
        combined, weights = self.combine(torch.stack(sources))
        return self.predict(combined).squeeze(-1), weights


def position_codes(steps: int, width: int) -> Tensor:
    dimension = torch.arange(width)
    angles = torch.arange(1, steps + 1)[:, None] / 10_000 ** (dimension // 2 * 2 / width)
    return torch.where(dimension % 2 == 0, angles.sin(), angles.cos())
