"""Colours that mean the same everywhere in the panel."""

from sts_napari.project.terms import Grade

GRADES = {
    Grade.EXCELLENT: "#2e9e5b",
    Grade.GOOD: "#3a86d4",
    Grade.FAIR: "#d9822b",
    Grade.POOR: "#d64545",
}
DOUBT = "#ffb000"
