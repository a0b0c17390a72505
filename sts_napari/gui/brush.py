"""The brush's size and limit, and the slices that were drawn on."""

import numpy as np

from sts_napari.arrays import Array, Box, Mask
from sts_napari.gui.canvas import Canvas
from sts_napari.gui.desk import Desk
from sts_napari.gui.frame import Frame
from sts_napari.teeth import strokes
from sts_napari.teeth.between import carried


class Brush:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        # Across: thousandths of a panoramic's width, to suit any resolution; in a CBCT, 0.15 mm.
        self.size = 12
        self.limit: float | None = None  # in a CBCT, on the scale of `Greys.at`

    @property
    def radius(self) -> float:
        """In the scan's units of length."""
        scan = self._canvas.scan
        unit = 0.15 if scan is None or self._canvas.volume else scan.array.shape[-1] / 1000
        return self.size * unit / 2

    def reach(self, frame: Frame, ends: Array, *, erases: bool) -> tuple[Box, Array]:
        """With a limit, the brush takes only what is brighter and the eraser what is darker."""
        scan, greys = self._canvas.scan, self._canvas.greys
        radii = (self.radius / frame.spacing[frame.axes]).tolist()
        box, covered = strokes.swept(scan.array.shape if scan else (), ends, frame.axes, radii)
        if scan is not None and greys is not None and self.limit is not None:
            covered = covered & ((scan.array[box] >= greys.at(self.limit)) != erases)
        return box, covered


class Between:
    """Remembers the slices of one plane as they were before they were drawn on."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._axis = 0
        self._before: dict[int, Mask] = {}
        desk.canvas.mask_shown.connect(self.forget)
        desk.editing.connect(self._other_edit)

    def note(self, frame: Frame, mask: Mask) -> None:
        """Call it before a stroke changes the slice."""
        if (axis := frame.cut) is None:
            return
        if axis != self._axis:
            self.forget()
        self._axis, index = axis, frame.cursor[axis]
        if index not in self._before:
            self._before[index] = np.array(frame.flat(mask[frame.plane]))
            if len(self._before) == 2:
                self._desk.office.say("Fill between (I) carries this through the slices between.")

    def carry(self) -> None:
        spacing = self._desk.canvas.spacing
        self._desk.edit(lambda mask, _: carried(mask, self._axis, self._before, spacing))

    def forget(self) -> None:
        self._before = {}

    def _other_edit(self, box: Box) -> None:
        """A change to a whole tooth would pass for a correction of the slices that it crosses."""
        if len(box) == 3 and box[self._axis].stop - box[self._axis].start > 1:
            self.forget()
