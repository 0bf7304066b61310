"""Train our own recogniser of screen text."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.recognition.strips import HEIGHT, STEP
from training.alphabet import ALPHABET
from training.batches import Batch, batches
from training.fit import Inputs, Network, fit, layer

STEPS = 15_000
ROWS = 4
_TRUNK = 128
_DILATIONS = 1, 1, 2, 1, 2, 1
_USUAL_LOSS = 12  # of a line; far above it, the truth is likelier wrong than the network


class Recogniser(Network[Batch]):
    """For each step: scores of the blank and the alphabet, then of being struck."""

    name = "recogniser"
    alphabet = ALPHABET

    def example(self) -> Inputs:
        return {"x": (torch.zeros(1, HEIGHT, 64, 3), {2: "width"})}

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            layer(3, 24, 4, 2, 1),
            layer(24, 32, (4, 3), (2, 1), 1),
            layer(32, 64, 4, 2, 1),
            layer(64, _TRUNK, 3, 1, (0, 1)),
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(_TRUNK, _TRUNK, (1, 7), 1, (0, 3 * n), (1, n), _TRUNK, bias=False),
                layer(_TRUNK, 2 * _TRUNK, 1, 1, 0),
                nn.Conv2d(2 * _TRUNK, _TRUNK, 1, bias=False),
                nn.BatchNorm2d(_TRUNK),
            )
            for n in _DILATIONS
        )
        for block in self.blocks:
            nn.init.constant_(block[-1].weight, 0.3)
        self.outputs = len(ALPHABET) + 2
        self.head = nn.Linear(_TRUNK, 2 * self.outputs)

    def forward(self, x: Tensor, inside: Tensor | None = None) -> Tensor:
        """In training many lines lie end to end, and `inside` keeps each from seeing the next."""
        x = self.stem(x.permute(0, 3, 1, 2))
        for block in self.blocks:
            x = x + block(x if inside is None else x * inside.to(x.dtype))
        return self.head(x.permute(0, 2, 3, 1)).reshape(-1, self.outputs)

    def loss(self, batch: Batch, device: str) -> Tensor:
        pixels, truth = (part.to(device, non_blocking=True).float() for part in batch[:2])
        scores = self(pixels, truth[:, None, None, :: 2 * STEP, 0]).float()
        characters, truth = scores[:, :-1].log_softmax(1), truth[:, ::STEP].flatten(0, 1)
        struck = functional.binary_cross_entropy_with_logits(
            scores[:, -1], truth[:, 2], truth[:, 1]
        )
        spelt = 0
        for places, classes, targets, *lengths in batch.spellings:
            # The loss takes time by the number of classes, so those that no line has go together.
            own = characters.index_select(1, classes.to(device))
            own = own.index_select(0, places.ravel().to(device)).view(*places.shape, -1)
            others = (1 - own.exp().sum(2, keepdim=True)).clamp(min=1e-6).log()
            chances = torch.cat([own, others], 2).log_softmax(2)
            losses = functional.ctc_loss(
                chances, targets.to(device), *lengths, reduction="none", zero_infinity=True
            )
            spelt += _USUAL_LOSS * (losses / _USUAL_LOSS).log1p().sum()
        return struck + spelt / sum(len(spelling.targets) for spelling in batch.spellings)


if __name__ == "__main__":
    fit(Recogniser, batches, STEPS, ROWS)
