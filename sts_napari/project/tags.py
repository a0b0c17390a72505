"""Sorting cases as the challenge did: adult or child, with an appliance, with missing teeth."""

from collections.abc import Collection

from sts_napari.project.project import Project, case_of
from sts_napari.project.schema import Case
from sts_napari.project.terms import Tag
from sts_napari.teeth.codes import FDI, LOWER, UPPER

MIXED = 6  # so many unnumbered teeth among numbered ones are primary teeth and germs


def tags_in(codes: Collection[int]) -> list[str]:
    """What a mask's numbers show. An appliance is not in the mask, so a dentist has to say that."""
    numbered = FDI & set(codes)
    if numbered and (max(numbered) > 50 or len(codes) - len(numbered) >= MIXED):
        return [Tag.CHILD]
    places = (
        [place for place, code in enumerate(row) if code in numbered] for row in (UPPER, LOWER)
    )
    return [Tag.MISSING_TEETH] if any(p and p[-1] - p[0] >= len(p) for p in places) else []


def tags_of(case: Case) -> list[Tag]:
    """A dentist's word goes before the mask's."""
    return [tag for tag in Tag if (case.set_tags or {}).get(tag, tag in (case.found_tags or []))]


def set_tag(project: Project, case_id: int, tag: Tag, on: bool) -> None:
    with project.writing() as db:
        case = case_of(db, case_id)
        case.set_tags = {**(case.set_tags or {}), tag: on}
