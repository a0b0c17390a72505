"""COCO's instance annotations."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as runs

from sts_napari.arrays import Array
from sts_napari.errors import UnreadableError
from sts_napari.exchange.item import Item
from sts_napari.exchange.labelme import check_fits
from sts_napari.exchange.polygons import polygons_of
from sts_napari.exchange.regions import Region, label_from
from sts_napari.scans.annotations import read_json
from sts_napari.scans.orientation import to_stored
from sts_napari.scans.scan import Geometry
from sts_napari.teeth.codes import FDI, UNNUMBERED
from sts_napari.teeth.label_names import tooth_name
from sts_napari.teeth.survey import each_tooth
from sts_napari.teeth.values import Label


def read(path: Path, image_id: object, on: Geometry) -> Label | None:
    """None for an image that is listed, but has not been annotated."""
    content = read_json(path)
    image = next(image for image in content["images"] if image["id"] == image_id)
    check_fits(image.get("width"), image.get("height"), on)
    names = {category["id"]: str(category["name"]) for category in content.get("categories", [])}
    own = [one for one in content["annotations"] if one["image_id"] == image_id]
    if not all(one.get("segmentation") for one in own):
        raise UnreadableError("it has boxes without outlines")
    regions = [
        Region.of(
            names.get(one.get("category_id"), "tooth"),
            to_stored(_drawn(one["segmentation"], on), on),
        )
        for one in own
    ]
    return (
        label_from(regions, on.shape, on.spacing, names.values())
        if own or image.get("toothless")
        else None
    )


def _drawn(segmentation: Any, on: Geometry) -> Array:
    if isinstance(segmentation, list):
        if not all(abs(value) < 1e5 for polygon in segmentation for value in polygon):
            raise UnreadableError("it has points far outside the image")
        polygons = [polygon for polygon in segmentation if len(polygon) >= 6]
        coded = runs.merge(runs.frPyObjects(polygons, *on.shape)) if polygons else None
    else:
        check_fits(segmentation["size"][1], segmentation["size"][0], on)
        plain = isinstance(segmentation["counts"], list)
        coded = runs.frPyObjects(segmentation, *on.shape) if plain else segmentation
    return np.zeros(on.shape, bool) if coded is None else np.asarray(runs.decode(coded))


class Collection:
    """A category's id is its FDI code."""

    def __init__(self) -> None:
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []

    def add(self, item: Item, picture: str) -> None:
        (height, width), number = item.mask.shape, len(self._images) + 1
        image = {"id": number, "file_name": picture, "width": width, "height": height}
        self._images.append(image if item.mask.any() else image | {"toothless": True})
        for code, box, inside in each_tooth(to_stored(item.mask, item.geometry)):
            polygons = polygons_of(box, inside, through_pixels=False)
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": number,
                    "category_id": min(code, UNNUMBERED[0]),
                    # COCO counts from a pixel's corner.
                    "segmentation": [(polygon + 0.5).ravel().tolist() for polygon in polygons],
                    "area": int(inside.sum()),
                    "bbox": [box[1].start, box[0].start, *inside.shape[::-1]],
                    "iscrowd": 0,
                }
            )

    def encode(self) -> bytes:
        codes = [*sorted(FDI), UNNUMBERED[0]]
        categories = [{"id": c, "name": tooth_name(c), "supercategory": "tooth"} for c in codes]
        lists = {"images": self._images, "annotations": self._annotations, "categories": categories}
        return json.dumps({"info": {"description": "Teeth"}, "licenses": [], **lists}).encode()
