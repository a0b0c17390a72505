"""ITK-SNAP's label descriptions."""

from collections.abc import Iterable

from sts_napari.teeth.colours import tooth_colour
from sts_napari.teeth.label_names import tooth_name


def label_file(codes: Iterable[int]) -> bytes:
    """Each line: value, red, green, blue, opacity, shown in slices, shown in 3D, name."""
    lines = ["# ITK-SnAP Label Description File", '0 0 0 0 0 0 0 "Clear Label"']
    for code in sorted(codes):
        colour = " ".join(str(round(255 * share)) for share in tooth_colour(code))
        lines.append(f'{code} {colour} 1 1 1 "{tooth_name(code)}"')
    return "".join(f"{line}\n" for line in lines).encode()
