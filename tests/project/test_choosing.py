"""Which scans count as one patient, and the order in which drafts are offered."""

from itertools import combinations

import numpy as np
import pytest
from making import save_png, simulated
from PIL import Image
from sqlalchemy import select

from sts_napari.kinds import Kind
from sts_napari.project.importing import import_scans
from sts_napari.project.patients import patient_of
from sts_napari.project.project import Project
from sts_napari.project.schema import Case
from sts_napari.project.terms import Split
from sts_napari.project.variety import varied_order
from sts_napari.scans import Scan, read_scan
from sts_napari.scans.likeness import Likeness, same_images
from sts_napari.scans.orientation import standard_geometry


def same(one, other):
    return same_images(one, np.frombuffer(other.fingerprint, np.uint64)[None])[0]


@pytest.mark.usefixtures("either_database")
def test_an_image_saved_in_another_way_is_the_same_patient(tmp_path):
    image = simulated(Kind.PXI, 0)[0].array
    forms = {
        "a.png": image,
        "b.jpg": image,
        "c.png": np.asarray(Image.fromarray(image).resize((640, 320))),
        "d.png": ((image / 255) ** 0.6 * 4095).astype(np.uint16),
        "e.png": 255 - image[:, ::-1],
        "f.png": simulated(Kind.PXI, 1)[0].array,
    }
    for name, array in forms.items():
        save_png(tmp_path / "scans" / name, array)
    import_scans(project := Project(tmp_path / "project", create=True), tmp_path / "scans")
    with project.writing() as db:
        cases = db.scalars(select(Case).order_by(Case.id)).all()
        assert [case.patient_id for case in cases] == [1, 1, 1, 1, 1, 2]
        # A later scan shows that the two are one, after they went to different sides.
        cases[0].patient.split, cases[5].patient.split = Split.CHECK, Split.TRAINING
        assert patient_of(db, cases[0].patient_key, [6]).split is Split.TRAINING
        assert set(db.scalars(select(Case.patient_id))) == {1}


def test_a_resampled_cbct_is_the_same_image_and_another_patients_is_not():
    scan, other = (simulated(Kind.CBCT, seed)[0] for seed in (0, 1))
    finer = scan.array.repeat(2, 0).repeat(2, 1).repeat(2, 2) * 0.5 + 300
    resampled = Scan(finer, standard_geometry(finer.shape, (0.25,) * 3))
    assert same(Likeness.of(scan), Likeness.of(resampled))
    assert not same(Likeness.of(scan), Likeness.of(other))


def test_no_two_real_patients_are_taken_for_one(data):
    prints = [Likeness.of(read_scan(path)) for path in sorted(data.glob("pxi/h*/image/*"))]
    assert len(prints) == 13
    assert not any(same(one, other) for one, other in combinations(prints, 2))


def test_ten_alike_cases_are_not_offered_in_a_row():
    rng = np.random.default_rng(0)
    sorts = np.repeat([0, 1, 2], [10, 3, 3])
    looks = rng.normal(size=(3, 20))[sorts] + rng.normal(0, 0.05, (16, 20))
    doubts = np.where(sorts == 0, 0.1, 0.06) + rng.uniform(0, 0.01, 16)
    order = varied_order(doubts, looks, looks[:0])
    assert sorted(order) == list(range(16))
    assert order[0] == doubts.argmax() and set(sorts[order[:3]]) == {0, 1, 2}
    # What a dentist has just finished counts like an earlier place in the list.
    rest = np.delete(np.arange(16), order[0])
    assert rest[varied_order(doubts[rest], looks[rest], looks[order[:1]])].tolist() == order[1:]
