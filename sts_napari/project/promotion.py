"""Whether a retrained model is better, and saying so in plain words."""

from dataclasses import dataclass
from statistics import fmean

from sts_napari.progress import counted

# Smaller gains in mean Dice are not worth changing every draft for.
LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Verdict:
    """Dice on each check case, before and after."""

    before: tuple[float, ...]
    after: tuple[float, ...]

    @property
    def better(self) -> bool:
        """Better on average, and not through one lucky case while most get worse."""
        gains = [new - old for old, new in zip(self.before, self.after, strict=True)]
        wins, losses = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        return fmean(gains) >= LEAST_GAIN and wins >= losses

    @property
    def words(self) -> str:
        old, new = fmean(self.before), fmean(self.after)
        digits = 2 if abs(new - old) >= 0.01 else 3
        figures = (
            f"{old:.{digits}f} to {new:.{digits}f} on {counted(len(self.before), 'check case')}"
        )
        if self.better:
            return f"Better: {figures}; now in use."
        if new - old >= LEAST_GAIN:
            figures += ", but worse on most of them"
        return f"Not better: {figures}; the earlier model stays in use."
