"""A published method as data: its networks, its stages of training, and how it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sts_napari.learning.tables import require

Architecture = Literal[
    "SegResNet", "DynUNet", "SwinUNETR", "BasicUNet", "UNet", "TwinVNet",
    "smp.Unet", "smp.Segformer", "smp.UPerNet", "FCBFormer", "SAM",
]  # fmt: skip
Head = Literal["plain", "points", "body-edge", "denoiser", "noise-transition", "twin"]
Graft = Literal[
    "deep-supervision", "channel-attention", "cbam", "axial-attention", "feature-dropout"
]
Loss = Literal["cross-entropy", "dice", "mse", "lovasz", "hard-pixels", "mutual"]
Strategy = Literal["supervised", "mean-teacher", "unimatch", "co-training", "mutual-consistency"]
Choice = Literal["random", "quality", "certain", "stable", "rest"]
CleanUp = Literal["morphology", "components", "teeth-box"]
Optimizer = Literal["adamw", "sgd", "lion"]
Names = tuple[str, ...]


@dataclass(frozen=True)
class Design:
    """One network."""

    architecture: Architecture | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the library's own
    weights: str = ""  # the encoder's, as a repository on huggingface.co
    head: Head = "plain"
    grafts: dict[str, tuple[Graft, ...]] = field(default_factory=dict)  # by the layer they follow
    slices: bool = False  # a 2D network that takes a CBCT's axial slices
    guide: str = ""  # a network whose answer it gets beside the image
    like: str = ""  # all the above are that network's
    starts_as: str = ""  # a network whose weights it takes before it first learns
    folds: int = 1  # so many copies, each of which leaves out another part of the labels


@dataclass(frozen=True)
class Labelling:
    """Pseudo-labels for the unlabelled scans, made as a stage begins."""

    by: Names
    choose: Choice = "random"
    keep: float = 1.0
    among: Names = ()  # the networks that must agree, for "stable"
    soft: bool = False
    also_labelled: bool = False  # the labelled scans' own labels are replaced too

    def __post_init__(self) -> None:
        require(self.by and 0 < self.keep <= 1, "labels needs by, and a keep above 0 and up to 1")


@dataclass(frozen=True)
class Stage:
    """Its networks learn one after another, or as a pair in co-training."""

    networks: Names
    share: float = 1.0  # of the time, against the other stages' shares
    strategy: Strategy = "supervised"
    labels: Labelling | None = None
    losses: tuple[Loss, ...] = ()  # in place of the method's
    learns: Literal["teeth", "jaws"] = "teeth"
    cropped: bool = False  # to the box round the teeth
    part: float = 1.0  # of the labelled scans
    averaged: bool = False  # the running average of the weights is kept, not the last step's
    checkpoints: Names = ()  # networks that get its weights on the way, at even intervals

    def __post_init__(self) -> None:
        require(
            self.networks and self.share > 0 and 0 < self.part <= 1,
            "a stage needs networks, a positive share, and a part above 0 and up to 1",
        )


@dataclass(frozen=True)
class Prediction:
    networks: Names
    coarse: Names = ()  # they look first, and the others only where these found teeth
    window: tuple[int, ...] = ()  # the training patch, if not given
    mirrors: tuple[int, ...] = ()  # axes
    rotations: tuple[float, ...] = ()  # degrees
    threshold: float = 0.5
    clean_up: tuple[CleanUp, ...] = ()

    def __post_init__(self) -> None:
        require(self.networks, "prediction needs networks")
        require(0 < self.threshold < 1, "threshold must be between 0 and 1")


@dataclass(frozen=True)
class Method:
    networks: dict[str, Design]
    stages: dict[str, Stage]
    prediction: Prediction
    losses: tuple[Loss, ...] = ("cross-entropy", "dice")
    foreground: float = 1.0  # how much a tooth's pixel counts in cross-entropy
    optimizer: Optimizer = "adamw"
    weight_decay: float = 0.01
    clean_labels: bool = False
    # The chances that a patch is a mosaic of four, that single teeth in it are removed or
    # rescaled, and that a pseudo-labelled one is blended with another.
    mosaic: float = 0.0
    single_teeth: float = 0.0
    mixup: float = 0.0

    def __post_init__(self) -> None:
        require(self.stages and self.losses, "a method needs stages and losses")
        for name in self._mentioned():
            known = ", ".join(self.networks)
            require(name in self.networks, f"there is no network '{name}' (there are {known})")
        for name, design in self.networks.items():
            require(name.isidentifier(), f"the network '{name}' needs a name of letters and _")
            require(self.design(name).architecture, f"{name} needs an architecture")
            require(design.folds > 0, "folds must be positive")
            self._require_alike(name, [design.starts_as or name])
        for name, stage in self.stages.items():
            self._check(name, stage)
        taught = {n for stage in self.stages.values() for n in stage.networks + stage.checkpoints}
        for name in self.prediction.networks + self.prediction.coarse:
            require(name in taught, f"{name} predicts, but no stage trains it")

    def design(self, name: str) -> Design:
        own = self.networks[name]
        return replace(self.networks[own.like or name], like="", starts_as="", folds=1)

    def copies(self, names: Sequence[str]) -> list[tuple[str, int]]:
        """Each network once for each of its folds."""
        return [(name, fold) for name in names for fold in range(self.networks[name].folds)]

    def _mentioned(self) -> list[str]:
        names = [*self.prediction.networks, *self.prediction.coarse]
        for design in self.networks.values():
            names += filter(None, (design.guide, design.like, design.starts_as))
        for stage in self.stages.values():
            names += stage.networks + stage.checkpoints
            names += stage.labels.by + stage.labels.among if stage.labels else ()
        return names

    def _check(self, name: str, stage: Stage) -> None:
        self._require_alike(stage.networks[0], stage.checkpoints)
        if stage.strategy == "co-training":
            require(len(self.copies(stage.networks)) == 2, f"{name} needs two networks")
            self._require_alike(stage.networks[0], stage.networks)
        if stage.strategy == "mutual-consistency":
            twins = all(self.design(network).head == "twin" for network in stage.networks)
            require(twins, f"{name} needs networks whose head is twin")
        if stage.labels and stage.labels.choose == "stable":
            several = len(self.copies(stage.labels.among)) > 1
            require(several, f"{name} needs two networks or folds in among")

    def _require_alike(self, one: str, others: Sequence[str]) -> None:
        for other in others:
            require(self.design(one) == self.design(other), f"{other} must be like {one}")
