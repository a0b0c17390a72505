"""Where the shipped models are."""

from importlib.util import find_spec
from pathlib import Path

from sts_napari.kinds import Kind

# The shipped models that have never seen a real scan.
SIMULATED = {Kind.CBCT}


def models_folder() -> Path:
    """`models/` of the checkout in an editable install, else the wheel's copy of it."""
    root = Path(__file__).resolve().parent.parent
    if (root / "napari.yaml").is_file():
        return root / "models"
    spec = find_spec("sts_napari_data")
    if spec is None or not spec.submodule_search_locations:
        raise FileNotFoundError("sts-napari is installed without its models")
    return Path(next(iter(spec.submodule_search_locations))) / "models"


def shipped_weights(name: str) -> Path:
    """`name` is a folder of `models/`, such as "pxi" or "cbct-clicks"."""
    return models_folder() / name / "weights.safetensors"


def recipes_folder() -> Path:
    return models_folder() / "recipes"


def shipped_recipe(name: str) -> Path:
    return models_folder() / name / "recipe.toml"
