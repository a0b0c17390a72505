"""Whether a retrained model is better, and saying so in plain words."""

from dataclasses import dataclass
from statistics import fmean

from sts_napari.kinds import Kind
from sts_napari.progress import counted

# Smaller gains in mean Dice are not worth changing every draft for.
LEAST_GAIN = 0.001
# Labels that belong to other scans can be "learned" too, but never this well. Any two
# patients' teeth overlap much more on panoramics than in volumes.
LEAST_SCORE = {Kind.PXI: 0.75, Kind.CBCT: 0.5}


@dataclass(frozen=True)
class Verdict:
    """The score on each check case, before and after."""

    kind: Kind
    before: tuple[float, ...]
    after: tuple[float, ...]
    least_gain: float = LEAST_GAIN

    @property
    def objection(self) -> str:
        """What speaks against a model whose mean is higher."""
        gains = [new - old for old, new in zip(self.before, self.after, strict=True)]
        if sum(gain > 0 for gain in gains) < sum(gain < 0 for gain in gains):
            return ", but worse on most of them"
        if fmean(self.after) < LEAST_SCORE[self.kind]:
            return ", which is too low to trust (check that the masks belong to their scans)"
        return ""

    @property
    def gained(self) -> bool:
        return fmean(self.after) - fmean(self.before) >= self.least_gain

    @property
    def better(self) -> bool:
        return self.gained and not self.objection

    @property
    def change(self) -> str:
        old, new = fmean(self.before), fmean(self.after)
        digits = 2 if abs(new - old) >= 0.01 else 3
        return f"{old:.{digits}f} to {new:.{digits}f}"

    @property
    def figures(self) -> str:
        cases = counted(len(self.before), "check case")
        return f"{self.change} on {cases}{self.objection if self.gained else ''}"


def in_words(outlines: Verdict, helpers: dict[str, Verdict], fate: str) -> str:
    """`helpers` are those that got better, and `fate` is what became of the new model."""
    gains = " and ".join(f"{name} ({verdict.change})" for name, verdict in helpers.items())
    if outlines.better:
        return f"Better: {outlines.figures}; {fate}." + (f" Also better: {gains}." if gains else "")
    if gains:
        return f"The outlines stay as they were ({outlines.figures}). Better: {gains}; {fate}."
    if 1 - fmean(outlines.before) < LEAST_GAIN:
        return "Not better: the model in use already gets the check cases right, and stays."
    return f"Not better: {outlines.figures}; the earlier model stays in use."
