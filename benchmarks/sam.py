"""SAM 2.1 tiny as the peer for clicks."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2Model

from sts_napari.arrays import Array

SIDE = 1024
MEAN, SPREAD = (
    torch.tensor(v)[:, None, None] for v in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
)


class Sam:
    def __init__(self) -> None:
        self._model = Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny").eval()

    @torch.no_grad()
    def embed(self, image: Array) -> None:
        grey = torch.from_numpy(image / np.float32(255))[None, None]
        square = functional.interpolate(grey, (SIDE, SIDE), mode="bilinear", antialias=True)
        self._shape = image.shape
        self._embeddings = self._model.get_image_embeddings((square - MEAN) / SPREAD)

    def for_one_tooth(self) -> Callable[[tuple[int, ...], bool], Array]:
        pixels: list[tuple[int, ...]] = []
        adds: list[bool] = []

        def answer(pixel: tuple[int, ...], add: bool) -> Array:
            pixels.append(pixel)
            adds.append(add)
            return self._predict(pixels, adds)

        return answer

    @torch.no_grad()
    def _predict(self, pixels: list[tuple[int, ...]], adds: list[bool]) -> Array:
        """The best of three masks for one click; after that, the last answer is fed back."""
        points = torch.tensor(pixels).flip(-1) * SIDE / torch.tensor(self._shape[::-1])
        first = len(pixels) == 1
        output = self._model(
            image_embeddings=self._embeddings,
            input_points=points[None, None],
            input_labels=torch.tensor(adds).int()[None, None],
            input_masks=None if first else self._last,
            multimask_output=first,
        )
        self._last: torch.Tensor = output.pred_masks[:, :, output.iou_scores.argmax()]
        mask: Array = (
            functional.interpolate(self._last, self._shape, mode="bilinear")[0, 0] > 0
        ).numpy()
        return mask
