"""Each tooth's colour, in the window and in other tools."""

import colorsys

from sts_napari.teeth.codes import FDI, is_upper, row_of

DOUBT = "#ffb000"


def tooth_colour(code: int) -> tuple[float, float, float]:
    """Fixed for each number, far from its neighbours' and its opponent's. Unnumbered is pale."""
    if code not in FDI:
        return colorsys.hsv_to_rgb(code * 0.382 % 1, 0.4, 1.0)
    hue = (
        row_of(code).index(code) * 0.382
        + (0.19 if is_upper(code) else 0)
        + (0.1 if code > 50 else 0)
    )
    return colorsys.hsv_to_rgb(hue % 1, 0.75, 1.0)
