"""nnU-Net's network and predictor, set up from plans that are not trusted.

Plans name Python objects, which nnU-Net would import and call. Only its own are let through.
"""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import torch
from torch import Tensor, nn

from sts_napari.arrays import Array, Box
from sts_napari.errors import UserError
from sts_napari.learning.device import autocast, best_device

RESAMPLERS = {"resample_data_or_seg_to_shape", "resample_torch_fornnunet", "no_resampling_hack"}
# With these, a part of a scan is given the same grey values as in the whole.
FIXED_GREYS = {"CTNormalization", "NoNormalization"}
ALLOWED = {
    "preprocessor_name": {"DefaultPreprocessor"},
    "resampling_fn_data": RESAMPLERS,
    "resampling_fn_seg": RESAMPLERS,
    "normalization": FIXED_GREYS | {"ZScoreNormalization", "RescaleTo01Normalization"},
    "label_manager": {"LabelManager"},
    "network": {"PlainConvUNet", "ResidualEncoderUNet"},
    "layer": {
        *(
            f"{layer}{dims}d"
            for layer in ("Conv", "InstanceNorm", "BatchNorm", "Dropout")
            for dims in (2, 3)
        ),
        *("LeakyReLU", "ReLU", "GELU"),
    },
}


class Predictor:
    def __init__(self, described: dict[str, Any]) -> None:
        try:
            with _quiet():
                from dynamic_network_architectures.architectures import unet
                from nnunetv2.utilities.plans_handling.plans_handler import PlansManager
        except ImportError as error:
            raise UserError(
                'An nnU-Net model needs nnU-Net. Install the extra: pip install ".[nnunet]"'
            ) from error
        self._dataset, self.plans = described["dataset"], PlansManager(described["plans"])
        with _quiet():
            self._setup = setup = self.plans.get_configuration(described["configuration"])
        if setup.previous_stage_name or len(setup.normalization_schemes) != 1:
            raise UserError("An nnU-Net cascade, or one for several images, cannot be used.")
        if any(not isinstance(value, int) for value in self._dataset["labels"].values()):
            raise UserError("An nnU-Net that was trained on regions cannot be used.")
        for key in ("preprocessor_name", "resampling_fn_data", "resampling_fn_seg"):
            _allowed(key, setup.configuration[key])
        _allowed("label_manager", self.plans.plans.get("label_manager", "LabelManager"))
        self.fixed_greys = _allowed("normalization", setup.normalization_schemes[0]) in FIXED_GREYS
        options: dict[str, Any] = dict(setup.network_arch_init_kwargs, deep_supervision=False)
        for key in setup.network_arch_init_kwargs_req_import:
            options[key] = options[key] and getattr(nn, _allowed("layer", options[key], True))
        build = getattr(unet, _allowed("network", setup.network_arch_class_name, True))
        self.classes = self.plans.get_label_manager(self._dataset).num_segmentation_heads
        self.network = build(input_channels=1, num_classes=self.classes, **options)

    def logits(
        self, array: Array, spacing: list[float], on_window: Callable[[], None]
    ) -> tuple[Tensor, Box]:
        """(classes, *size) on nnU-Net's own grid, and the box of `array` that they cover.

        One fold and no mirroring: all five with it would take forty times as long.
        """
        guarded, found = _Guarded(self.network, self.classes, on_window), {"spacing": spacing}
        with _quiet():
            from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

            predictor = nnUNetPredictor(
                use_mirroring=False, device=best_device(3), allow_tqdm=False
            )
            weights = [guarded.state_dict()]
            predictor.manual_initialization(
                guarded, self.plans, self._setup, weights, self._dataset, "nnUNetTrainer", None
            )
            data, *_ = self._setup.preprocessor_class(verbose=False).run_case_npy(
                array[None], None, found, self.plans, self._setup, self._dataset
            )
            logits = predictor.predict_logits_from_preprocessed_data(torch.from_numpy(data))
        if guarded.stopped:
            raise guarded.stopped
        back, edges = self.plans.transpose_backward, found["bbox_used_for_cropping"]
        box = tuple(slice(*edges[axis]) for axis in back)
        return logits.permute(0, *(axis + 1 for axis in back)), box


class _Guarded(nn.Module):
    """Gives up by skipping the other windows: an error would strand nnU-Net's feeding thread."""

    def __init__(self, network: nn.Module, classes: int, on_window: Callable[[], None]) -> None:
        super().__init__()
        self.network, self._classes, self._on_window = network, classes, on_window
        self.stopped: Exception | None = None

    def forward(self, image: Tensor) -> Tensor:
        if self.stopped is None:
            try:
                self._on_window()
                with autocast(image.device):
                    logits: Tensor = self.network(image)
                return logits.float()
            except Exception as error:
                self.stopped = error
        return image.new_zeros(len(image), self._classes, *image.shape[2:])


def _allowed(role: str, name: str, dotted: bool = False) -> str:
    """Of a dotted name only the last part is used, so its module is never imported."""
    last = name.rpartition(".")[2] if dotted else name
    if last not in ALLOWED[role]:
        raise UserError(
            f"This model's plans ask for {name}, which is not a standard part of nnU-Net."
        )
    return last


@contextmanager
def _quiet() -> Iterator[None]:
    """nnU-Net prints advice that is meant for those who train it."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield
