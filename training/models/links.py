"""Train the graph network that says how neighbouring texts and controls are related."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from describe_batch.reader.layout.features import graph_of
from describe_batch.reader.layout.links import Relation, Role
from training.dataset import LabelledGraph, examples
from training.fit import Inputs, Network, Tensors, fit

STEPS = 5000
GRAPHS = 16
_WIDTH = 64
_ROUNDS = 5
_SIDES = 4  # that a node has links on
_NOISE = 0.12  # on every input; without it the network learns the rendered styles by heart
_SMOOTHING = 0.01
_ROLE_WEIGHT = 0.5
_BLINDED = 0.06  # the share of graphs whose pixels are hidden, as a photograph's tell nothing
_AROUND_A_NODE = 5 * 5 * 3
_AROUND_AN_EDGE = 7 * 6 * 3


class Round(nn.Module):
    """Each link looks at its two ends, and then each node at the links on its four sides."""

    def __init__(self) -> None:
        super().__init__()
        self.node_norm, self.edge_norm = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.ends = nn.Linear(_WIDTH, _SIDES * _WIDTH, bias=False)
        self.own, self.edge = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.gate = nn.Linear(_WIDTH, 1)
        self.node = nn.Sequential(
            nn.Linear((_SIDES + 1) * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH)
        )

    def forward(self, nodes: Tensor, edges: Tensor, first: Tensor, second: Tensor) -> Tensors:
        """`first` and `second` have, for each link, its node's number times four plus its side."""
        seen = self.node_norm(nodes)
        ends = self.ends(seen).reshape(-1, _WIDTH)
        hidden = (
            self.own(self.edge_norm(edges))
            + ends.index_select(0, first)
            + ends.index_select(0, second)
        ).relu()
        gate = self.gate(hidden).sigmoid()
        message = torch.cat([hidden * gate, gate], 1).float()
        sums = torch.zeros_like(ends[:, :1], dtype=torch.float32).expand(-1, _WIDTH + 1)
        for side in first, second:
            sums = sums.scatter_add(0, side[:, None].expand_as(message), message)
        means = (sums[:, :-1] / (sums[:, -1:] + 0.5)).reshape(-1, _SIDES * _WIDTH)
        return nodes + self.node(torch.cat([seen, means], 1)), edges + self.edge(hidden)


class Links(Network[Tensors]):
    name = "links"

    def __init__(self) -> None:
        super().__init__()
        (nodes, _), (edges, _), _ = self.example().values()
        self.nodes = nn.Sequential(
            nn.Linear(nodes.shape[1], 128), nn.ReLU(), nn.Linear(128, _WIDTH)
        )
        self.edges = nn.Sequential(
            nn.Linear(edges.shape[1] + 1, 128), nn.ReLU(), nn.Linear(128, _WIDTH)
        )
        self.rounds = nn.ModuleList(Round() for _ in range(_ROUNDS))
        self.relations = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, len(Relation)))
        self.roles = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, len(Role)))

    def example(self) -> Inputs:
        boxes = np.array(
            [[0, 0, 20, 9], [40, 0, 60, 9], [0, 20, 20, 29], [40, 20, 60, 29]], np.float32
        )
        nodes, edges, neighbours = graph_of(np.zeros((40, 70, 3), np.uint8), boxes, "abcd")
        return {
            "nodes": (torch.from_numpy(nodes), {0: "nodes"}),
            "edges": (torch.from_numpy(edges), {0: "edges"}),
            "ends": (torch.from_numpy(np.stack(neighbours[:3])), {1: "edges"}),
        }

    def scores(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        is_below = ends[2]
        first, second = ends[0] * _SIDES + is_below, ends[1] * _SIDES + 2 + is_below
        nodes, edges = (
            self.nodes(nodes),
            self.edges(torch.cat([edges, 2 * is_below[:, None].to(edges.dtype) - 1], 1)),
        )
        for own in self.rounds:
            nodes, edges = own(nodes, edges, first, second)
        return self.relations(edges), self.roles(nodes)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        relations, roles = self.scores(nodes, edges, ends)
        return relations.softmax(1), roles.softmax(1)

    def loss(self, batch: Tensors, device: str) -> Tensor:
        *inputs, relations, roles = (part.to(device) for part in batch)
        if self.training:
            inputs[:2] = (own + _NOISE * torch.randn_like(own) for own in inputs[:2])
        scores, entropy = self.scores(*inputs), nn.functional.cross_entropy
        return entropy(
            scores[0].float(), relations, label_smoothing=_SMOOTHING
        ) + _ROLE_WEIGHT * entropy(scores[1].float(), roles)


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    """Several graphs as one."""
    own = [LabelledGraph(*e) for e in examples("links", "validation" if is_validation else "train")]
    dice = np.random.default_rng(seed)
    while True:
        graphs = [own[number] for number in dice.integers(len(own), size=size)]
        starts = np.cumsum([0, *(len(graph.nodes) for graph in graphs)])
        ends = [g.ends + np.array([[n], [n], [0]]) for g, n in zip(graphs, starts, strict=False)]
        nodes, edges, relations, roles = (
            torch.from_numpy(np.concatenate([graph[part] for graph in graphs]))
            for part in (0, 1, 3, 4)
        )
        if not is_validation and dice.random() < _BLINDED * size:
            nodes[: len(graphs[0].nodes), -_AROUND_A_NODE:] = 0
            edges[: len(graphs[0].edges), -_AROUND_AN_EDGE:] = 0
        yield (
            nodes.float(),
            edges.float(),
            torch.from_numpy(np.hstack(ends)),
            relations.long(),
            roles.long(),
        )


if __name__ == "__main__":
    fit(Links, batches, STEPS, GRAPHS)
