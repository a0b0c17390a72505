"""Which module opens a volume."""

from pathlib import Path

from sts_napari.scans import nifti, stack_volume
from sts_napari.scans.names import NIFTI, has_ending
from sts_napari.scans.source import Form, Source
from sts_napari.scans.volumes import Volume


def volume_of(source: Source) -> Volume:
    if source.form is Form.DICOM:
        from sts_napari.scans.dicom.reading import open_volume

        return open_volume(source)
    return stack_volume.open_volume(source) if source.form is Form.STACK else volume_in(source.path)


def volume_in(path: Path) -> Volume:
    if has_ending(path, *NIFTI):
        return nifti.open_volume(path)
    from sts_napari.scans import itk  # late: it is large, and few have these formats

    return itk.open_volume(path)
