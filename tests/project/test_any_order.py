"""A stateful property test: the workflow's promises hold whatever the dentists do, in any order."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from making import blocks, tiny_project

from sts_napari.kinds import Kind
from sts_napari.project import workflow
from sts_napari.project.masks import Work
from sts_napari.project.opening import overview, read_revision
from sts_napari.project.review import Remark, Review
from sts_napari.project.saving import save_work
from sts_napari.project.teaching import choose_cases, trusted_teeth
from sts_napari.project.terms import Grade
from sts_napari.project.verifying import check_project

cases = st.integers(1, 3)
grades = st.sampled_from([Grade.EXCELLENT, *Grade])


@st.composite
def masks(draw):
    """Two teeth, each in one of two outlines, and numbered either way round."""
    mask = blocks(*draw(st.permutations([11, 21])))
    for column in (4, 12):
        mask[6, column : column + 8] *= draw(st.booleans())
    return mask


def outline(mask, code):
    return (mask == code).tobytes()


@pytest.mark.usefixtures("either_database")
def test_no_rejected_tooth_is_a_label_and_no_check_case_teaches(tmp_path_factory):
    class Clinic(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = tiny_project(tmp_path_factory.mktemp("clinic"), 10)
            for case in range(6, 11):
                workflow.grade(self.project, case, Work(blocks(11)), Grade.EXCELLENT)
            assert not overview(self.project).readiness[Kind.PXI].missing, "five are enough"
            self.rejected = {case: set() for case in range(1, 11)}
            self.singly = {case: set() for case in range(1, 11)}
            self.taught, self.checked, self.aside = set(), set(), set()

        @rule(case=cases, mask=masks(), rest=grades, single=st.none() | grades)
        def grade(self, case, mask, rest, single):
            review = Review(remarks=(Remark(11, single),) if single else ())
            with suppress(workflow.StillRejectedError):
                workflow.grade(self.project, case, Work(mask), rest, review)
                # A reviewer's new word on a tooth replaces one that was given to a whole case.
                for code, given in ((11, single or rest), (21, rest)):
                    (set.add if given.rejects else set.discard)(
                        self.rejected[case], outline(mask, code)
                    )
                if single and single.rejects:
                    self.singly[case].add(outline(mask, 11))

        @rule(case=cases, mask=masks())
        def submit(self, case, mask):
            with suppress(workflow.StillRejectedError):
                workflow.submit(self.project, case, Work(mask))

        @rule(case=cases, mask=masks())
        def edit(self, case, mask):
            save_work(self.project, case, Work(mask))

        @rule(case=cases, aside=st.booleans())
        def set_aside(self, case, aside):
            workflow.set_aside(self.project, case, aside)
            (set.add if aside else set.discard)(self.aside, case)

        @invariant()
        def a_round_would_learn_only_what_it_may(self):
            chosen = choose_cases(self.project, Kind.PXI)
            self.taught |= {case.id for case in chosen.training + chosen.unlabelled}
            self.checked |= {case.id for case in chosen.check}
            assert not self.taught & self.checked
            assert not self.aside & {
                c.id for c in chosen.training + chosen.unlabelled + chosen.check
            }
            for case in (*chosen.training, *chosen.check, *chosen.partial):
                mask = read_revision(self.project, case.id, chosen.revision_of(case)).mask
                codes = np.unique(mask)[1:]
                if case in chosen.partial:
                    codes = trusted_teeth(self.project, case.id, mask, chosen.partial[case][1])
                labels = {outline(mask, code) for code in codes}
                assert not labels & (self.rejected[case.id] | self.singly[case.id])

        def teardown(self):
            assert not check_project(self.project).problems

    run_state_machine_as_test(Clinic, settings=settings(max_examples=12, stateful_step_count=30))
