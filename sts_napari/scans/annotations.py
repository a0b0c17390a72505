"""What a JSON file among scans is: LabelMe, COCO, an nnU-Net's description, or none of ours."""

import base64
import io
import json
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from sts_napari.errors import UnreadableError
from sts_napari.scans import raster
from sts_napari.scans.causes import causes
from sts_napari.scans.scan import Scan

LARGEST_BYTES = 10**9


def read_json(path: Path) -> dict[str, Any]:
    """Empty unless it holds an object. Do not change it: one COCO file is read for many scans."""
    with causes(path):
        status = path.stat()
        if status.st_size > LARGEST_BYTES:
            raise UnreadableError(f"it is over the limit of {LARGEST_BYTES // 10**9} GB for JSON")
        return _parsed(path, status.st_size, status.st_mtime_ns)


def is_labelme(content: dict[str, Any]) -> bool:
    return isinstance(content.get("shapes"), list)


def is_coco(content: dict[str, Any]) -> bool:
    return all(isinstance(content.get(key), list) for key in ("images", "annotations"))


def named_picture(written: object) -> Path:
    """A path as an annotation gives it, with either system's slashes."""
    return Path(*PureWindowsPath(str(written or "")).parts)


def embedded_scan(path: Path) -> Scan:
    return raster.read_scan(io.BytesIO(base64.b64decode(read_json(path)["imageData"])))


@lru_cache(maxsize=1)
def _parsed(path: Path, *_: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except UnicodeDecodeError:
        raise UnreadableError("it is not saved as UTF-8") from None
    return content if isinstance(content, dict) else {}
