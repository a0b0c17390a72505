"""The napari side. Widgets show state and call `project`; torch runs only in worker processes."""
