import numpy as np
import pytest

from sts_napari.kinds import Kind
from sts_napari.phantom.examples import example
from sts_napari.phantom.jaws import Jaws, close_bite
from sts_napari.teeth.codes import FDI, is_left, is_upper
from sts_napari.teeth.survey import survey


@pytest.mark.parametrize("kind", Kind)
def test_each_tooth_lies_in_its_quadrant_and_shows(kind):
    scan, mask = example(kind, 5)
    teeth = survey(mask)
    assert len(teeth) > 20 and set(teeth) <= FDI
    middle = np.mean([tooth.centre for code, tooth in teeth.items() if code % 10 == 1], axis=0)
    for code, tooth in teeth.items():
        assert (tooth.centre[-1] > mask.shape[-1] / 2) == is_left(code) or code % 10 == 1
        assert (tooth.centre[0] < middle[0]) == is_upper(code) or code % 10 > 6
    assert np.median(scan.array[mask > 0]) > np.quantile(scan.array[mask == 0], 0.75)
    assert np.array_equal(example(kind, 5)[0].array, scan.array)


def test_closing_the_bite_raises_only_the_lower_jaw():
    teeth = np.zeros((40, 12, 12), np.uint8)
    teeth[4:14, 2:10, 2:10], teeth[20:30, 2:10, 2:10] = 11, 41
    closed = close_bite(Jaws(teeth, np.zeros(teeth.shape, bool), 1.0)).teeth
    assert np.array_equal(closed == 11, teeth == 11)
    assert closed[14, 5, 5] == 41 and closed[25, 5, 5] == 0
