"""A recipe: everything that differs between two models, as data."""

import tomllib
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from sts_napari.errors import UserError
from sts_napari.kinds import Kind


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise UserError(f"In a recipe, {rule}.")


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
        _require((self.pixels > 0) != (self.spacing > 0), "grid needs either pixels or spacing")


@dataclass(frozen=True)
class Network:
    """Channels and residual blocks per level; the first level is at half resolution."""

    stem: int
    widths: tuple[int, ...]
    blocks: tuple[int, ...]
    decoder: tuple[int, ...]

    def __post_init__(self) -> None:
        _require(self.stem % 2, "stem must be odd")
        _require(
            len(self.widths) == len(self.blocks) == len(self.decoder) + 1,
            "blocks must be as long as widths, and decoder one shorter",
        )
        _require(self.decoder and min(self.widths + self.decoder) > 0, "widths must be positive")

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
    # A teacher's pixel teaches when it is this sure, in a patch whose expected Dice is `screen`.
    sure: float = 0.9
    screen: float = 0.0
    # The chances that a student's unlabelled patch gets a piece of another, and that a patch takes
    # on the texture of an unlabelled one.
    cutmix: float = 0.0
    fourier: float = 0.0
    # How much it costs, beyond the plain loss, to run two teeth together.
    seam_weight: float = 0.0
    # The length of a run that is given no time budget.
    steps: int = 1000

    def __post_init__(self) -> None:
        _require(
            min(*self.patch, self.batch, self.learning_rate, self.steps) > 0,
            "patch, batch, learning_rate and steps must be positive",
        )
        _require(
            all(0 <= share <= 1 for share in (self.sure, self.screen, self.cutmix, self.fourier)),
            "sure, screen, cutmix and fourier must be between 0 and 1",
        )


@dataclass(frozen=True)
class Recipe:
    """`training` starts from no dental weights; `retraining` goes on from a model."""

    kind: Kind
    grid: Grid
    network: Network
    augment: Augment
    training: Schedule
    retraining: Schedule

    def __post_init__(self) -> None:
        for patch in (self.training.patch, self.retraining.patch):
            _require(
                len(patch) == self.kind.dims and not any(s % self.network.stride for s in patch),
                f"patch needs {self.kind.dims} sides, each a multiple of {self.network.stride}",
            )


def read_recipe(path: Path) -> Recipe:
    try:
        return parse_recipe(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as a recipe: {error}") from error


def parse_recipe(table: dict[str, Any]) -> Recipe:
    recipe: Recipe = _convert(Recipe, table, "the top level")
    return recipe


def _convert(wanted: Any, value: Any, key: str) -> Any:
    """Build `wanted` from TOML values. Written here because this package may not need pydantic."""
    if get_origin(wanted) is tuple:
        _require(isinstance(value, list | tuple), f"{key} must be a list")
        return tuple(_convert(get_args(wanted)[0], item, key) for item in value)
    if wanted is Kind:
        _require(value in tuple(Kind), f"{key} must be pxi or cbct")
        return Kind(value)
    if not (isinstance(wanted, type) and is_dataclass(wanted)):
        allowed = (int, float) if wanted is float else wanted
        _require(isinstance(value, allowed), f"{key} must be of type {wanted.__name__}")
        return wanted(value)
    _require(isinstance(value, dict), f"{key} must be a table")
    types = get_type_hints(wanted)
    for name in value:
        _require(name in types, f"{key} has no key '{name}' (it has {', '.join(types)})")
    for field in fields(wanted):
        _require(field.name in value or field.default is not MISSING, f"{key} needs {field.name}")
    return wanted(**{name: _convert(types[name], item, name) for name, item in value.items()})
