"""Colours that mean the same everywhere in the panel."""

from sts_napari.project.terms import GRADE_COLOURS

GRADES = GRADE_COLOURS
DOUBT = "#ffb000"
