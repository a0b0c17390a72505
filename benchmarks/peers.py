"""Two other ways to train on abdi/train, both at the challenge's 640x320, with learning curves."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from monai.losses.dice import DiceCELoss
from monai.networks.nets.segresnet import SegResNet
from PIL import Image
from torch import Tensor
from trials import Curve, Stopwatch, case, images

from sts_napari.learning.device import autocast
from sts_napari.learning.grid import resize
from sts_napari.scoring.overlap import Overlap

SIZE, CROP, CPU = (320, 640), 224, torch.device("cpu")


def _image(path: Path) -> Tensor:
    image = resize(case(path)[0].array, SIZE)
    return (image - image.mean()) / image.std()


def _mask(path: Path) -> Tensor:
    return (resize(case(path)[1].mask > 0, SIZE) > 0.5).float()


@torch.no_grad()
def _dice(logits_of: Callable[[Tensor], Tensor]) -> float:
    scores = []
    for path in images("abdi/test"):
        truth = case(path)[1].mask
        with autocast(CPU):
            logits = logits_of(_image(path)[None, None]).float().reshape(SIZE)
        scores.append(Overlap.of(resize(logits.numpy(), truth.shape).numpy() > 0, truth).dice)
    return fmean(scores)


def segresnet(seconds: float, marks: tuple[float, ...], seed: int) -> Curve:
    """MONAI's usual loop: crops and flips, Dice and cross-entropy, AdamW on a cosine. In bf16."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    pairs = torch.stack([torch.stack([_image(p), _mask(p)]) for p in images("abdi/train")])
    network = SegResNet(2, 16, 1, 1).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer, loss = torch.optim.AdamW(network.parameters()), DiceCELoss(sigmoid=True)

    def crop() -> Tensor:
        down, across = rng.integers(np.subtract(SIZE, CROP) + 1)
        pair = pairs[rng.integers(len(pairs)), :, down : down + CROP, across : across + CROP]
        return pair.flip(-1) if rng.random() < 0.5 else pair

    def steps() -> Iterator[None]:
        while (now := clock()) < seconds:
            optimizer.param_groups[0]["lr"] = 1e-3 * (1 + np.cos(np.pi * now / seconds))
            image, mask = torch.stack([crop() for _ in range(4)]).chunk(2, 1)
            with autocast(CPU):
                logits = network(image)
            optimizer.zero_grad()
            loss(logits.float(), mask).backward()
            optimizer.step()
            yield

    clock = Stopwatch()
    return clock.curve(steps(), marks, lambda: _dice(network))


def nnunet(seconds: float, marks: tuple[float, ...], seed: int) -> Curve:
    """nnU-Net's own plan, augmentation and steps, which are fp32 on a CPU. Its preprocessing is not
    timed, and its learning rate falls over this budget and not over 1,000 epochs."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        os.environ |= {f"nnUNet_{n}": str(root / n) for n in ("raw", "preprocessed", "results")}
        os.environ |= {"nnUNet_n_proc_DA": "1", "nnUNet_compile": "0"}
        from nnunetv2.experiment_planning import plan_and_preprocess_api as api
        from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

        dataset = _write_dataset(root / "raw/Dataset001_Abdi")
        api.extract_fingerprints([1], num_processes=1, verbose=False)
        api.preprocess([1], api.plan_experiments([1]), ["2d"], [1])
        plans = json.loads((root / "preprocessed/Dataset001_Abdi/nnUNetPlans.json").read_text())
        os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112  # augment in this process
        torch.manual_seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        trainer = nnUNetTrainer(plans | {"continue_training": False}, "2d", "all", dataset, CPU)
        trainer.on_train_start()

        def steps() -> Iterator[None]:
            while (now := clock()) < seconds:
                trainer.lr_scheduler.step(now / seconds * trainer.num_epochs)
                trainer.train_step(next(trainer.dataloader_train))
                yield

        clock = Stopwatch()
        return clock.curve(
            steps(), marks, lambda: _dice(lambda x: trainer.network(x)[0].diff(dim=1))
        )


def _write_dataset(raw: Path) -> dict[str, object]:
    paths = images("abdi/train")
    for path in paths:
        for name, array in (
            (f"imagesTr/{path.stem}_0000.png", resize(case(path)[0].array, SIZE)),
            (f"labelsTr/{path.stem}.png", _mask(path)),
        ):
            (raw / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(array.byte().numpy()).save(raw / name)
    dataset: dict[str, object] = {"channel_names": {"0": "X"}, "numTraining": len(paths)}
    dataset |= {"labels": {"background": 0, "teeth": 1}, "file_ending": ".png"}
    (raw / "dataset.json").write_text(json.dumps(dataset))
    return dataset
