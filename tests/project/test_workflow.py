import numpy as np
import pytest
from making import blocks, tiny_project

from sts_napari.project.masks import Work
from sts_napari.project.opening import overview, read_record, read_revision
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import save_review, save_work
from sts_napari.project.terms import Grade, State
from sts_napari.project.workflow import StillRejectedError, grade, submit

TWO, THREE = Work(blocks(11, 21)), Work(blocks(11, 21, 22))


@pytest.fixture
def project(tmp_path, either_database):
    return tiny_project(tmp_path, 1)


def case(project):
    return read_record(project, 1).case


@pytest.mark.parametrize(
    ("given", "state", "label"),
    [
        ("excellent", State.ACCEPTED, 1),
        ("good", State.TOUCH_UP, None),
        ("fair", State.UNLABELLED, None),
        ("poor", State.UNLABELLED, None),
    ],
)
def test_each_grade_routes_the_case_with_its_feedback(project, given, state, label):
    grade(project, 1, TWO, Grade(given), Review("apex"))
    record = read_record(project, 1)
    assert (record.case.state, record.case.accepted) == (state, label)
    assert (record.history[0].grade, record.history[0].review.feedback) == (given, "apex")
    assert np.array_equal(record.work.mask, TWO.mask)


def test_only_a_touch_up_is_accepted_by_submitting(project):
    assert submit(project, 1, TWO) is State.TO_GRADE
    grade(project, 1, TWO, Grade.GOOD)
    assert submit(project, 1, THREE) is State.ACCEPTED
    assert np.array_equal(read_revision(project, 1, case(project).accepted).mask, THREE.mask)


def test_the_worst_tooth_decides(project):
    def graded(rest, *remarks):
        return grade(project, 1, TWO, rest, Review(remarks=remarks), overrule=True)

    assert graded(Grade.EXCELLENT, Remark(21, Grade.FAIR)) is Grade.FAIR
    assert graded(Grade.EXCELLENT, Remark.missed((3, 4))) is Grade.POOR
    assert graded(Grade.EXCELLENT, Remark(48, Grade.POOR)) is Grade.EXCELLENT, "48 was erased"
    assert graded(Grade.POOR, Remark(11, Grade.GOOD), Remark(21, Grade.EXCELLENT)) is Grade.GOOD


def test_editing_or_resubmitting_leaves_the_accepted_revision_whole(project):
    grade(project, 1, TWO, Grade.EXCELLENT)
    save_work(project, 1, THREE)
    assert overview(project).rows[0].edited
    submit(project, 1, THREE)
    assert np.array_equal(read_revision(project, 1, case(project).accepted).mask, TWO.mask)
    assert not list((project.folder / "work").iterdir())
    grade(project, 1, THREE, Grade.POOR)
    assert case(project).accepted is None


def test_a_rejected_tooth_is_not_approved_unchanged_by_any_road(project):
    grade(project, 1, TWO, Grade.EXCELLENT, Review(remarks=(Remark(21, Grade.POOR),)))
    for approving in (Grade.EXCELLENT, Grade.GOOD):
        with pytest.raises(StillRejectedError, match="tooth 21 was graded poor"):
            grade(project, 1, THREE, approving)
    with pytest.raises(StillRejectedError):
        grade(project, 1, Work(blocks(11, 21, 0, 0, 48)), Grade.EXCELLENT)
    grade(project, 1, Work(blocks(11, 21, 21)), Grade.GOOD)
    with pytest.raises(StillRejectedError):
        submit(project, 1, TWO)
    assert (len(read_record(project, 1).history), case(project).accepted) == (2, None)
    assert submit(project, 1, TWO, overrule=True) is State.ACCEPTED


def test_an_unfinished_review_is_kept_until_the_grade(project):
    review = Review("=1+1 牙", (Remark(11, Grade.GOOD, "tip", (9, 9)), Remark.missed(None)))
    save_review(project, 1, review)
    assert read_record(project, 1).review == review
    grade(project, 1, TWO, Grade.GOOD, review)
    record = read_record(project, 1)
    assert (record.review, record.history[0].review) == (Review(), review)


def test_remarks_follow_their_teeth_through_renumbering_and_merging():
    review = Review(
        remarks=(Remark(11, Grade.POOR, position=(9, 6)), Remark(21, Grade.GOOD, position=(9, 14)))
    )
    swapped = review.following(blocks(21, 11))
    assert (swapped.remark_on(21).grade, swapped.remark_on(11).grade) == (Grade.POOR, Grade.GOOD)
    assert [remark.grade for remark in review.following(blocks(12, 12)).remarks] == [Grade.POOR]


def test_a_failed_write_changes_nothing(project, monkeypatch):
    save_work(project, 1, TWO)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    for attempt in (
        lambda: save_work(project, 1, THREE),
        lambda: grade(project, 1, THREE, Grade.EXCELLENT),
    ):
        with pytest.raises(OSError, match="No space"):
            attempt()
    record = read_record(project, 1)
    assert np.array_equal(record.work.mask, TWO.mask) and not record.history
    assert not list(project.folder.rglob("*.partial"))
