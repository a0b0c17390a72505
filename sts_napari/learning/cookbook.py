"""The recipes that ship, by name."""

from pathlib import Path

from sts_napari.errors import UserError
from sts_napari.kinds import Kind
from sts_napari.learning.recipe import Recipe, read_recipe
from sts_napari.shipped import recipes_folder, shipped_recipe


def recipe_files(*kinds: Kind) -> dict[str, Path]:
    """Each kind's default, then the challenge's methods by rank."""
    files: dict[str, Path] = {}
    for kind in kinds or Kind:
        ranked = recipes_folder().glob(f"{kind}-rank*.toml")
        files[kind] = shipped_recipe(kind)
        files |= {file.stem: file for file in sorted(ranked, key=lambda f: (len(f.name), f.name))}
    return files


def recipe_file(name: str) -> Path:
    """`name` is a shipped recipe's, or the path of a file."""
    file = recipe_files().get(name, Path(name))
    if not file.is_file():
        raise UserError(
            f"There is no recipe {name}. Give a recipe file, or a name that "
            "`sts-napari recipes` lists, such as pxi or cbct."
        )
    return file


def find_recipe(name: str, *, full: bool = False) -> Recipe:
    return read_recipe(recipe_file(name), full=full)
