"""Keeping the pictures of a check case's old and new draft."""

from pathlib import Path

from PIL import Image

from sts_napari.project.project import Project


def keep_comparisons(project: Project, model_id: int, pictures: dict[int, Image.Image]) -> None:
    """`pictures` are by case."""
    project.comparisons.mkdir(parents=True, exist_ok=True)
    for case_id, picture in pictures.items():
        picture.save(project.comparisons / f"{case_id:06d}-{model_id}.png", compress_level=1)


def comparisons_of(project: Project, model_id: int) -> dict[int, Path]:
    files = sorted(project.comparisons.glob(f"*-{model_id}.png"))
    return {int(file.name.partition("-")[0]): file for file in files}
