"""Files to arrays in the standard orientation, and masks back onto their source's grid."""

from sts_napari.scans.formats import read_mask, read_scan, write_mask
from sts_napari.scans.scan import Scan
from sts_napari.scans.source import Given

__all__ = ["Given", "Scan", "read_mask", "read_scan", "write_mask"]
