"""Samples with other targets than the dentist's: cleaned, cropped, or of the jaws."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from sts_napari.arrays import Array, bounding_box, thinned
from sts_napari.learning.methods.clean_up import components, morphology
from sts_napari.learning.methods.ensemble import MARGIN
from sts_napari.learning.network import CHANNELS, TOOTH
from sts_napari.learning.samples import Sample, landmarks_in, opened


def with_target(sample: Sample, target: Array) -> Sample:
    return replace(sample, target=target, landmarks=landmarks_in(target[TOOTH] > 127))


def target_of(sample: Sample) -> Array:
    assert sample.target is not None
    return np.array(opened(sample.target))


def cleaned(sample: Sample) -> Sample:
    target = target_of(sample)
    tidy = components(morphology(teeth := target[TOOTH] > 127))
    target[:CHANNELS, teeth & ~tidy] = 0
    target[TOOTH, tidy & ~teeth] = 255
    return with_target(sample, target)


def cropped(sample: Sample) -> Sample:
    target = target_of(sample)
    box = bounding_box(target[TOOTH] > 127, MARGIN)
    if not target[TOOTH][box].size:
        return sample
    return with_target(replace(sample, image=opened(sample.image)[box]), target[:, *box])


def of_jaws(sample: Sample) -> Sample:
    """The two channels become the upper and the lower jaw: all that is as bright as bone, on
    either side of the teeth's middle."""
    target, image = (
        target_of(sample),
        ndimage.uniform_filter(opened(sample.image) * np.float32(1), 3),
    )
    teeth = target[TOOTH] > 127
    greys = thinned(image, 100_000)
    tissue = greys[greys >= np.median(greys) - greys.std()]  # air would draw the threshold down
    jaws = teeth | (image > threshold_otsu(tissue))
    bite = round(float(np.median(np.nonzero(teeth)[0]))) if teeth.any() else len(teeth) // 2
    target[:] = 0
    target[0, :bite], target[1, bite:] = 255 * jaws[:bite], 255 * jaws[bite:]
    return replace(sample, target=target, separated=True)
