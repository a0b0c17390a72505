"""A recipe: everything that differs between two models, as data."""

import tomllib
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.methods.plan import Method
from sts_napari.learning.tables import convert, merged, require
from sts_napari.shipped import recipes_folder


@dataclass(frozen=True)
class Grid:
    """The resolution that the network works at. Sizes are in its pixels."""

    seam: int
    smallest_core: int
    # A panoramic has no reliable scale, so it is resized to an area; a CBCT to a voxel size.
    pixels: int = 0
    spacing: float = 0.0
    # If set, the dentition gets a second look, zoomed so that its usual tooth is this long.
    tooth_length: int = 0

    def __post_init__(self) -> None:
        require((self.pixels > 0) != (self.spacing > 0), "grid needs either pixels or spacing")


@dataclass(frozen=True)
class Network:
    """Channels and residual blocks per level; the first level is at half resolution."""

    stem: int
    widths: tuple[int, ...]
    blocks: tuple[int, ...]
    decoder: tuple[int, ...]

    def __post_init__(self) -> None:
        require(self.stem % 2, "stem must be odd")
        require(
            len(self.widths) == len(self.blocks) == len(self.decoder) + 1,
            "blocks must be as long as widths, and decoder one shorter",
        )
        require(self.decoder and min(self.widths + self.decoder) > 0, "widths must be positive")

    @property
    def stride(self) -> int:
        return int(2 ** len(self.widths))


@dataclass(frozen=True)
class Augment:
    """How far training patches are changed. `appearance` scales every change of grey values."""

    degrees: float
    zoom: float
    stretch: float
    warp: float
    appearance: float


@dataclass(frozen=True)
class Schedule:
    patch: tuple[int, ...]
    batch: int
    learning_rate: float
    strategy: str = "supervised"
    unlabelled_batch: int = 0
    unlabelled_weight: float = 0.5
    unlabelled_from: float = 0.0  # the share of a run that passes before they have any say
    # A teacher's pixel teaches when it is this sure, in a patch whose expected Dice is `screen`.
    sure: float = 0.9
    screen: float = 0.0
    # The chances that a student's unlabelled patch gets a piece of another, and that a patch takes
    # on the texture of an unlabelled one.
    cutmix: float = 0.0
    fourier: float = 0.0
    # How much it costs, beyond the plain loss, to run two teeth together.
    seam_weight: float = 0.0
    # The share of `augment.appearance` that labelled patches get.
    restyle_labelled: float = 1.0
    # Two brakes on forgetting: batch normalisation keeps its statistics, and of what n labels
    # have changed in the weights only n / (n + restraint) is kept.
    frozen_norms: bool = False
    restraint: float = 0.0
    # For a network that starts blank, this takes the place of the recipe's grid.
    grid: Grid | None = None
    # The length of a run that is given no time budget.
    steps: int = 1000

    def __post_init__(self) -> None:
        require(
            min(*self.patch, self.batch, self.learning_rate, self.steps) > 0,
            "patch, batch, learning_rate and steps must be positive",
        )
        require(
            all(0 <= share <= 1 for share in (self.sure, self.screen, self.cutmix, self.fourier)),
            "sure, screen, cutmix and fourier must be between 0 and 1",
        )
        require(min(self.restraint, self.unlabelled_batch) >= 0, "nothing may be negative")


@dataclass(frozen=True)
class Recipe:
    """Our `network`, or else a published `method` with networks and stages of its own.

    `training` starts from no dental weights; `retraining` goes on from a model.
    """

    kind: Kind
    grid: Grid
    augment: Augment
    training: Schedule
    retraining: Schedule
    network: Network | None = None
    method: Method | None = None
    about: str = ""

    def __post_init__(self) -> None:
        require(bool(self.network) != bool(self.method), "there must be a network or a method")
        stride = self.network.stride if self.network else 1
        for patch in (self.training.patch, self.retraining.patch):
            require(len(patch) == self.kind.dims, f"patch needs {self.kind.dims} sides")
            require(
                not any(side % stride for side in patch),
                f"each side of patch must be a multiple of {stride}",
            )
        if self.method:
            require(
                len(self.method.prediction.window) in (0, self.kind.dims)
                and all(0 <= axis < self.kind.dims for axis in self.method.prediction.mirrors),
                f"window and mirrors must fit a scan of {self.kind.dims} axes",
            )

    @property
    def networks(self) -> object:
        """Weights fit two recipes if this is equal."""
        return self.method.networks if self.method else self.network


def read_recipe(path: Path, *, full: bool = False) -> Recipe:
    """Unless `full`, the tables `small` go over the rest. A method's file adds to a shared one."""
    table = _read_table(path)
    layers = [table]
    if "method" in table:
        kind = convert(Kind, table.get("kind"), "kind")
        layers.insert(0, _read_table(recipes_folder() / "_shared.toml")[kind])
    small = [convert(dict[str, Any], layer.pop("small", {}), "small") for layer in layers]
    whole = reduce(merged, layers if full else layers + small)
    return parse_recipe({"retraining": whole.get("training")} | whole)


def parse_recipe(table: dict[str, Any]) -> Recipe:
    recipe: Recipe = convert(Recipe, table, "the top level")
    return recipe


def _read_table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as a recipe: {error}") from error
