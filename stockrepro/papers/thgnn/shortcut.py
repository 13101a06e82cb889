"""The same function of the same parameters as `network`, in about a tenth of the time."""

import torch
from torch import Tensor

from stockrepro.papers.thgnn.network import GraphAttention, PriceEncoder, THGNNNetwork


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
    """Every stock with no neighbour has the same message, sigmoid(0), so it is projected once."""

    def forward(self, encodings: Tensor, graph: Tensor) -> Tensor:
        linked = graph.any(dim=1).nonzero().squeeze(1)
        linked_encodings = encodings.index_select(0, linked)
        attention = self.attention(linked_encodings, graph[linked][:, linked])
        attention = torch.cat([attention, attention.new_zeros(1, *attention.shape[1:])])
        projected = self.output((attention @ linked_encodings).sigmoid_().flatten(1))
        row = torch.full((len(graph),), len(linked), device=graph.device)  # the row of zeros
        row[linked] = torch.arange(len(linked), device=graph.device)
        return projected.index_select(0, row)


class FastTHGNNNetwork(THGNNNetwork):
    encoder_type = FoldedEncoder
    graph_type = LinkedGraphAttention
