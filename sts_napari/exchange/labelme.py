"""LabelMe's JSON, which is also STS 2024's form for panoramics."""

import base64
import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sts_napari.arrays import Array, Mask
from sts_napari.errors import UnreadableError
from sts_napari.exchange.polygons import polygons_of
from sts_napari.exchange.regions import Region, label_from
from sts_napari.scans.annotations import read_json
from sts_napari.scans.orientation import to_stored
from sts_napari.scans.scan import Geometry
from sts_napari.teeth.codes import FDI
from sts_napari.teeth.label_names import tooth_name
from sts_napari.teeth.survey import each_tooth
from sts_napari.teeth.values import Label

VERSION = "5.5.0"


def read(path: Path, on: Geometry) -> Label:
    content = read_json(path)
    check_fits(content.get("imageWidth"), content.get("imageHeight"), on)
    regions, no_outlines = [], 0
    for shape in content["shapes"]:
        if (drawn := _drawn(shape, on.shape)) is None:
            no_outlines += 1
        else:
            regions.append(
                Region.of(str(shape["label"]), to_stored(drawn, on), shape.get("group_id"))
            )
    if no_outlines and not regions:
        raise UnreadableError("it has only boxes, lines or points, and no outlines")
    label = label_from(regions, on.shape, on.spacing)
    note = f"{no_outlines} boxes, lines or points left out" if no_outlines else ""
    return Label(label.mask, label.separated, "; ".join(filter(None, [label.note, note])))


def check_fits(width: Any, height: Any, on: Geometry) -> None:
    if width and height and (int(height), int(width)) != on.shape:
        raise UnreadableError(
            f"it is for {width}x{height} where {on.shape[1]}x{on.shape[0]} is needed"
        )


def encode(mask: Mask, on: Geometry, picture: str) -> bytes:
    shapes: list[dict[str, Any]] = [
        {
            "label": str(code) if code in FDI else tooth_name(code),
            "points": polygon.tolist(),
            "group_id": code,
            "shape_type": "polygon",
            "flags": {},
        }
        for code, box, inside in each_tooth(to_stored(mask, on))
        for polygon in polygons_of(box, inside, through_pixels=True)
    ]
    size = {"imageHeight": mask.shape[0], "imageWidth": mask.shape[1]}
    content: dict[str, Any] = {
        "version": VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": picture,
        "imageData": None,
    }
    return json.dumps(content | size).encode()


def _drawn(shape: dict[str, Any], size: tuple[int, ...]) -> Array | None:
    """The pixels that LabelMe itself gives a shape: its line counts as inside."""
    sheet, sort = Image.new("1", (size[1], size[0])), shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not all(abs(value) < 1e6 for point in points for value in point):
        raise UnreadableError("it has points far outside the image")
    if sort == "polygon" and len(points) >= 3:
        ImageDraw.Draw(sheet).polygon(points, fill=1, outline=1)
    elif sort == "circle":
        ImageDraw.Draw(sheet).circle(points[0], math.dist(*points), fill=1, outline=1)
    elif sort == "mask":
        with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as piece:
            sheet.paste(
                Image.fromarray(np.asarray(piece.convert("L")) > 0),
                (int(points[0][0]), int(points[0][1])),
            )
    else:
        return None
    return np.asarray(sheet)
