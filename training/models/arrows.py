"""Train the network that says which proposed routes are connectors, and what they join."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from describe_batch.reader.drawings.arrows import INPUTS, SIGNS
from describe_batch.reader.drawings.features import NO_NAME
from training.dataset import examples
from training.fit import Inputs, Network, Tensors, fit
from training.real.diagrams import LabelledProposals

STEPS = 3000
DIAGRAMS = 4
_WIDTH = 64
_THING_WIDTH = 40
_MESSAGE = 20
_ROUNDS = 2
_MEMBERS = 3
_NOISE = 0.25
_MISLABELLED = 0.003  # the least chance of any label


def _layers(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


class _Round(nn.Module):
    """Each side of a route hears of the other, of the routes that it meets, and of the page."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.says = nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _MESSAGE)
        self.hears = _layers(2 * _WIDTH + 4 * _MESSAGE, _WIDTH, _WIDTH)

    def forward(self, sides: Tensor, at_ends: Tensor, passes: Tensor) -> Tensor:
        own = self.norm(sides)
        weights = (says := self.says(own))[..., :1].sigmoid()
        says = torch.cat([weights, weights * says[..., 1:]], 2)
        ending = at_ends.flatten(0, 1).T @ says.flatten(0, 1)
        sums = [
            at_ends @ ending - says,  # of those that share its end
            at_ends @ (passes.T @ says.mean(1)),  # that run through its end
            (passes @ ending)[:, None].expand_as(says),  # whose ends it runs through
            says.sum((0, 1)).expand_as(says),
        ]
        heard = [torch.cat([s[..., :1].log1p(), s[..., 1:] / (1 + s[..., :1])], 2) for s in sums]
        return sides + self.hears(torch.cat([own, own.flip(1), *heard], 2))


class Member(nn.Module):
    def __init__(self, of_a_side: int, of_a_thing: int) -> None:
        super().__init__()
        self.side = _layers(of_a_side, _WIDTH, _WIDTH)
        self.thing = _layers(of_a_thing, _THING_WIDTH, _THING_WIDTH)
        self.asks = nn.Linear(_WIDTH + _THING_WIDTH, _THING_WIDTH)
        self.choice = _layers(_THING_WIDTH, _THING_WIDTH, 1)
        self.ends_at = nn.Linear(_THING_WIDTH + 2, _WIDTH)
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.signs = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, len(SIGNS)))
        nn.init.constant_(self.signs[-1].bias, -2)

    def forward(
        self, ends: Tensor, passes: Tensor, sides: Tensor, things: Tensor, named: Tensor
    ) -> Tensor:
        if self.training:
            sides, things = (own + _NOISE * torch.randn_like(own) for own in (sides, things))
        sides, things = self.side(sides), self.thing(things)
        asked = self.asks(torch.cat([sides, things.amax(2)], 2))
        things = (things + asked[:, :, None]).relu()
        choices = self.choice(things)[..., 0].softmax(2)
        pairs = choices[..., None] * choices.flip(1)[:, :, None]
        is_a_loop = (pairs * (named[..., None] == named.flip(1)[:, :, None])).sum((2, 3))
        chosen = (choices[..., None] * things).sum(2), choices.amax(2, True), is_a_loop[..., None]
        sides = sides + self.ends_at(torch.cat(chosen, 2))
        at_ends = (ends[..., None] == torch.arange(passes.shape[1], device=ends.device)).float()
        for own in self.rounds:
            sides = own(sides, at_ends, passes.float())
        scores = self.signs(sides)
        scores = torch.cat([scores[..., :1], (scores + scores.flip(1))[..., 1:]], 2)
        return scores.sigmoid()[..., None, None] * pairs[:, :, None]


class Arrows(Network[list[Tensors]]):
    """The chance of an arrow, by its route, the side that it starts at, its sign, the thing at its
    start and that at its end. It is the mean of several small networks."""

    name = "arrows"

    def __init__(self) -> None:
        super().__init__()
        self._sample = _tensors(LabelledProposals(*next(examples("arrows", "validation"))))
        _, _, sides, things, *_ = self._sample
        self.members = nn.ModuleList(
            Member(sides.shape[-1], things.shape[-1]) for _ in range(_MEMBERS)
        )

    def example(self) -> Inputs:
        routes, things = {0: "routes"}, {0: "routes", 2: "things"}
        axes = routes, {0: "routes", 1: "ends"}, routes, things, things
        return dict(zip(INPUTS, zip(self._sample, axes, strict=False), strict=True))

    def forward(self, *proposals: Tensor) -> Tensor:
        return torch.stack([member(*proposals) for member in self.members]).mean(0)

    def loss(self, batch: list[Tensors], device: str) -> Tensor:
        losses = []
        for diagram in batch:
            *proposals, signs, fitting = (part.to(device) for part in diagram)
            losses += [
                _loss(own(*proposals), proposals[-1], signs, fitting) for own in self.members
            ]
        return torch.stack(losses).mean()


def _loss(chances: Tensor, named: Tensor, signs: Tensor, fitting: Tensor) -> Tensor:
    """The labels name no route. Some route must say each true arrow, and none may say another."""
    count, kinds = fitting.shape[-1], torch.arange(len(SIGNS), device=named.device)[:, None, None]
    starts, ends = named[:, :, None, :, None], named.flip(1)[:, :, None, None]
    counts = (starts != NO_NAME) & (ends != NO_NAME) & ((kinds == 0) | (starts <= ends))
    cells = ((kinds * count + starts) * count + ends).clamp(min=0).flatten()
    surprise = -(1 - (1 - _MISLABELLED) * chances.float()).log() * counts
    said = surprise.new_zeros(len(SIGNS) * count**2).index_add(0, cells, surprise.flatten())
    pairs = fitting[:, 0, :, None] & fitting[:, 1, None]
    pairs = pairs | (pairs.mT & (signs > 0)[:, None, None])
    is_true = (pairs[:, None] & (kinds == signs[:, None, None, None])).flatten(1)
    missed = -(1 + _MISLABELLED - (-is_true.float() @ said).exp()).log()
    return missed[is_true.any(1)].sum() + said[~is_true.any(0)].sum()


def _tensors(diagram: LabelledProposals) -> Tensors:
    return tuple(
        own.float() if own.is_floating_point() else own for own in map(torch.tensor, diagram)
    )


def batches(seed: int, size: int, is_validation: bool) -> Iterator[list[Tensors]]:
    split = examples("arrows", "validation" if is_validation else "train")
    own, dice = [LabelledProposals(*example) for example in split], np.random.default_rng(seed)
    while True:
        yield [_tensors(own[number]) for number in dice.integers(len(own), size=size)]


if __name__ == "__main__":
    fit(Arrows, batches, STEPS, DIAGRAMS)
