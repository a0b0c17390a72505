"""A project: cases, their revisions and grades, and the models that learned from them.

`drafting` and `retraining` need torch; the window reaches them only through `sts_napari.jobs`.
"""
