"""The `sts-napari` command."""
