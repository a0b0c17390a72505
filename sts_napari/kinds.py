"""The two kinds of scan."""

from enum import StrEnum


class Kind(StrEnum):
    PXI = "pxi"
    CBCT = "cbct"

    @property
    def dims(self) -> int:
        return 2 if self is Kind.PXI else 3

    @property
    def words(self) -> str:
        """The kind as a dentist says it."""
        return "panoramic" if self is Kind.PXI else "CBCT"
