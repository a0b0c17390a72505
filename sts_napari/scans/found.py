"""What a search for scans has found."""

from dataclasses import dataclass, field

from sts_napari.scans.source import MaskFile, Source


@dataclass(frozen=True)
class Pair:
    scan: Source
    mask: MaskFile | None = None


@dataclass
class Found:
    pairs: list[Pair] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
