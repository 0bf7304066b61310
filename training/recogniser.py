"""Train our own recogniser of screen text."""

from torch import Tensor, nn
from torch.nn import functional

from describe_batch.reader.signs import STYLES
from describe_batch.reader.strips import HEIGHT, STEP
from training.alphabet import ALPHABET
from training.batches import Batch, Batches
from training.fit import Network, fit, layer

STEPS, ROWS = 13_000, 3
_TRUNK, _DILATIONS = 128, (1, 1, 2, 2, 1)


class Recogniser(Network):
    """For every second column of a strip: scores of the blank, the alphabet and `STYLES`."""

    name, example, free_axes, alphabet = "recogniser", (1, HEIGHT, 64, 3), (2,), ALPHABET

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
        self.outputs = 1 + len(ALPHABET) + len(STYLES)
        self.head = nn.Linear(_TRUNK, 2 * self.outputs)

    def forward(self, x: Tensor, inside: Tensor | None = None) -> Tensor:
        """In training many lines lie end to end, and `inside` keeps each from seeing the next."""
        x = self.stem(x.permute(0, 3, 1, 2))
        for block in self.blocks:
            x = x + block(x if inside is None else x * inside)
        return self.head(x.permute(0, 2, 3, 1)).reshape(-1, self.outputs)

    def loss(self, batch: Batch, device: str) -> Tensor:
        pixels, truth = (part.to(device, non_blocking=True).float() for part in batch[:2])
        scores = self(pixels, truth[:, None, None, :: 2 * STEP, 0])
        characters, styles = scores.split([1 + len(ALPHABET), len(STYLES)], 1)
        truth = truth[:, ::STEP].flatten(0, 1)
        styled = functional.binary_cross_entropy_with_logits(styles, truth[:, 2:], reduction="none")
        styled = ((0.6 * styled[:, 0] + 0.05 * styled[:, 1:].sum(1)) * truth[:, 1]).mean()
        spelt = 0
        for places, targets, *lengths in batch.spellings:
            taken = characters.index_select(0, places.ravel().to(device)).view(*places.shape, -1)
            spelt += functional.ctc_loss(
                taken.log_softmax(2),
                targets.to(device),
                *lengths,
                reduction="sum",
                zero_infinity=True,
            )
        return styled + spelt / sum(len(spelling.targets) for spelling in batch.spellings)


if __name__ == "__main__":
    fit(Recogniser, Batches, STEPS, ROWS)
