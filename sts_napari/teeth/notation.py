"""Writing a tooth's number for the dentist. Masks always hold FDI."""

from enum import StrEnum
from string import ascii_uppercase

from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.settings import home
from sts_napari.teeth.codes import (
    FDI,
    LOWER,
    PRIMARY_LOWER,
    PRIMARY_UPPER,
    UNNUMBERED,
    UPPER,
    is_left,
    is_upper,
)

# Universal runs round the mouth from the upper right: 1-32, and A-T for primary teeth.
_UNIVERSAL = {code: str(n) for n, code in enumerate(UPPER + LOWER[::-1], 1)}
_UNIVERSAL |= dict(zip(PRIMARY_UPPER + PRIMARY_LOWER[::-1], ascii_uppercase, strict=False))


class Notation(StrEnum):
    FDI = "FDI"
    UNIVERSAL = "Universal"
    PALMER = "Palmer"

    def write(self, code: int) -> str:
        """Palmer is written as it is typed: UR6, LLD."""
        if code not in FDI:
            return f"?{code - UNNUMBERED.start + 1}"
        if self is Notation.PALMER:
            place = ascii_uppercase[code % 10 - 1] if code > 50 else code % 10
            return f"{'U' if is_upper(code) else 'L'}{'L' if is_left(code) else 'R'}{place}"
        return _UNIVERSAL[code] if self is Notation.UNIVERSAL else str(code)

    def brief(self, code: int) -> str:
        """For the chart and the image, where a tooth's place already shows its quadrant."""
        return self.write(code)[2:] if self is Notation.PALMER and code in FDI else self.write(code)

    def tooth(self, code: int) -> str:
        return f"tooth {self.write(code)}"

    def read(self, text: str) -> int:
        for code in FDI:
            if self.write(code) == text.strip().upper():
                return code
        raise UserError(
            f"{text.strip()} is not a tooth in {self} notation, such as {self.write(36)}."
        )


def chosen_notation() -> Notation:
    file = home() / "notation"
    chosen = file.read_bytes() if file.exists() else b""
    return next((known for known in Notation if known.encode() == chosen), Notation.FDI)


def remember_notation(chosen: Notation) -> None:
    with atomic_write(home() / "notation") as file:
        file.write(chosen.encode())
