"""Encoders that others have trained on photographs. Only `fetch` uses the network."""

from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.recipe import Recipe
from sts_napari.progress import Outcome

RESNET = "timm/resnet18.a1_in1k"  # our panoramic network's encoder has its shape
FILE = "model.safetensors"


def repositories(recipe: Recipe) -> list[str]:
    """Those on huggingface.co that a recipe's networks start from."""
    if recipe.method:
        return sorted({design.weights for design in recipe.method.networks.values()} - {""})
    return [RESNET] if recipe.kind is Kind.PXI else []


def fetched(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    file = try_to_load_from_cache(repository, FILE)
    return Path(file) if isinstance(file, str) else None


def fetch(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, FILE))
    except Exception as error:  # the hub's client has no common class for its failures
        raise UserError(f"{repository} could not be fetched: {error}") from error


def fetch_all(recipes: list[Recipe]) -> Outcome:
    outcome, wanted = Outcome(), sorted({name for one in recipes for name in repositories(one)})
    for repository in wanted:
        try:
            fetch(repository)
        except UserError as error:
            outcome.problems.append(str(error))
    outcome.summary = f"Fetched {len(wanted) - len(outcome.problems)} of {len(wanted)} encoders."
    return outcome


def unfetched(recipe: Recipe) -> list[str]:
    """A note for each encoder that has to start from random weights."""
    return [
        f"{repository} has not been fetched, so an encoder started from random weights. "
        "`sts-napari recipes RECIPE --fetch` downloads it."
        for repository in repositories(recipe)
        if not fetched(repository)
    ]
