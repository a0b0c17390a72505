"""Label teeth on panoramic X-rays and CBCT scans in napari."""

__version__ = "0.1.0"
