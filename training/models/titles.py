"""Train the network that says which text of a page is its title, if any is."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from training.dataset import examples
from training.fit import Inputs, Network, Tensors, fit
from training.real.titles import Titled

STEPS = 1500
PAGES = 24
_WIDTH = 48
_MEMBERS = 4
_NOISE = 0.2
_DROPPED = 0.2
_MOST_TEXTS = 48  # of a page, in training
_UNTITLED_WEIGHT = 0.7  # manuals have more such crops than tickets do
_NEVER = -30.0  # the score of padding


class Member(nn.Module):
    """Each text is scored alone, and again beside those that scored best."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.features, self.dropout = nn.Linear(inputs, _WIDTH), nn.Dropout(_DROPPED)
        self.alone = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU())
        self.first = nn.Linear(_WIDTH, 1)
        self.beside = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))
        self.none = nn.Linear(_WIDTH, 1)

    def forward(self, features: Tensor, padding: Tensor) -> Tensor:
        if self.training:
            features = features + _NOISE * torch.randn_like(features)
        texts = self.alone(self.dropout(self.features(features).relu()))
        first = self.first(texts) + padding
        best = (first.softmax(1) * texts).sum(1, keepdim=True)
        scores = first + self.beside(self.dropout(torch.cat([texts, best.expand_as(texts)], 2)))
        return torch.cat([scores, self.none(best)], 1)[..., 0].softmax(1)


class Titles(Network[Tensors]):
    """The chance of each text, and last that of none. It is the mean of several small networks."""

    name = "titles"

    def __init__(self) -> None:
        super().__init__()
        self._sample = Titled(*next(examples("titles", "validation")))
        self.members = nn.ModuleList(
            Member(self._sample.features.shape[1]) for _ in range(_MEMBERS)
        )

    def example(self) -> Inputs:
        return {"features": (torch.from_numpy(self._sample.features)[None], {1: "texts"})}

    def chances(self, features: Tensor) -> Tensor:
        padding = torch.where(features.abs().sum(2, keepdim=True) > 0, 0, _NEVER)
        return torch.stack([member(features, padding) for member in self.members])

    def forward(self, features: Tensor) -> Tensor:
        return self.chances(features).mean(0)

    def loss(self, batch: Tensors, device: str) -> Tensor:
        features, worth = (part.to(device) for part in batch)
        weights = torch.where(worth[:, -1] == 1, _UNTITLED_WEIGHT, 1)
        return -(((self.chances(features) * worth).sum(2) + 1e-3).log() * weights).mean()


def batches(seed: int, size: int, is_validation: bool) -> Iterator[Tensors]:
    own = [Titled(*e) for e in examples("titles", "validation" if is_validation else "train")]
    dice = np.random.default_rng(seed)

    def thinned(page: Titled) -> list[Tensor]:
        kept = np.argsort(dice.random(len(page.features)) - (page.worth[:-1] > 0))[:_MOST_TEXTS]
        return [torch.from_numpy(part[kept]) for part in page]

    while True:
        pages = [own[number] for number in dice.integers(len(own), size=size)]
        features, worth = (
            pad_sequence(list(parts), batch_first=True)
            for parts in zip(*map(thinned, pages), strict=True)
        )
        none = torch.tensor([[page.worth[-1]] for page in pages])
        yield features, torch.cat([worth, none], 1)


if __name__ == "__main__":
    fit(Titles, batches, STEPS, PAGES)
