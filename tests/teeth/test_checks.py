import json

import numpy as np
import pytest
from making import simulated
from PIL import Image, ImageDraw

from sts_napari.kinds import Kind
from sts_napari.phantom.examples import example
from sts_napari.teeth import edits
from sts_napari.teeth.checks import findings
from sts_napari.teeth.codes import free_code
from sts_napari.teeth.survey import survey


def said(mask):
    return {finding.code: finding.problem for finding in findings(mask, (1.0,) * mask.ndim)}


@pytest.fixture(scope="module", params=Kind)
def mask(request):
    return simulated(Kind.PXI)[1] if request.param is Kind.PXI else example(Kind.CBCT, 3)[1]


def test_a_sound_dentition_and_a_toothless_jaw_pass(mask):
    assert said(mask) == said(np.zeros_like(mask)) == {}


@pytest.mark.parametrize(
    ("one", "other", "problem"),
    [(13, 14, "out of order"), (13, 23, "other side"), (13, 43, "other jaw")],
)
def test_wrong_numbers(mask, one, other, problem):
    found = said(edits.renumber(mask, survey(mask), one, other).applied(mask))
    assert found and set(found) <= {one, other}
    assert all(problem in words for words in found.values())


def test_swapped_quadrants_are_one_finding(mask):
    (problem,) = said(edits.swap_sides(mask, survey(mask), 31).applied(mask)).values()
    assert "lower teeth have left and right swapped" in problem


def test_pieces_and_islands(mask):
    apart = edits.recode(mask, survey(mask), {13: 100, 23: 100}).applied(mask)
    assert said(apart) == {100: "is in pieces that lie far apart"}
    specked, speck = mask.copy(), free_code(survey(mask))
    specked.flat[0], specked.flat[-1] = 13, speck
    assert said(specked) == {13: "has a stray island", speck: "is only a stray island"}


def drawn(size, polygons):
    sheet = Image.new("L", (size[0] // 4, size[1] // 4))
    for code, points in polygons:
        ImageDraw.Draw(sheet).polygon((np.array(points) / 4).ravel().tolist(), fill=code)
    return np.asarray(sheet)


def test_the_published_labelme_file_is_caught(data):
    file = json.loads((data / "pxi/labelme-as-published/1.json").read_text())
    teeth = [(int(s["label"][:2]), s["points"]) for s in file["shapes"] if s["label"][:2].isdigit()]
    (problem,) = said(drawn((file["imageWidth"], file["imageHeight"]), teeth)).values()
    assert "lower teeth have left and right swapped" in problem


def test_experts_dentitions_rarely_raise_a_finding(data):
    patients = json.loads((data / "pxi/akudental-outlines.json").read_text()).values()
    masks = (
        drawn((p["width"], p["height"]), [(t["fdi"], t["points"]) for t in p["teeth"]])
        for p in patients
    )
    assert np.mean([bool(said(mask)) for mask in masks]) < 0.05
