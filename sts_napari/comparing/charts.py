"""The leaderboard's charts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from sts_napari.scoring.ranking import LEVEL, RESAMPLES, Ranking

# The score and its three parts, as the challenge's scorer has them.
CHARTED = {
    "sts_score": "Score",
    "sts_dice": "Dice",
    "sts_iou": "IoU (STS)",
    "sts_hausdorff": "Hausdorff (STS)",
}
BLUE, ORANGE = "#cfe0f3", "#f0902a"


def box_plots(ranking: Ranking) -> Figure:
    figure, panels = _panels(ranking, len(CHARTED))
    for axes, (key, title) in zip(panels, CHARTED.items(), strict=True):
        places = range(len(ranking.methods))
        axes.boxplot(
            ranking.figures[key].T,
            positions=places,
            orientation="horizontal",
            manage_ticks=False,
            widths=0.6,
        )
        axes.set_title(title)
    return figure


def significance_maps(ranking: Ranking) -> Figure:
    figure, panels = _panels(ranking, len(CHARTED))
    for axes, (key, title) in zip(panels, CHARTED.items(), strict=True):
        better, edges = ranking.p_values(key) < LEVEL, np.arange(len(ranking.methods) + 1) - 0.5
        colours = ListedColormap([BLUE, ORANGE])
        axes.pcolormesh(edges, edges, better, cmap=colours, vmin=0, vmax=1, edgecolors="white")
        axes.set_xticks(range(len(better)), ranking.methods, rotation=90, parse_math=False)
        axes.set_title(title)
    return figure


def stability(ranking: Ranking) -> Figure:
    figure, (resampled, by_figure) = _panels(ranking, 2)
    places = np.arange(len(ranking.methods))
    for place, ranks in enumerate(ranking.resampled_ranks()):
        found, counts = np.unique(ranks, return_counts=True)
        resampled.scatter(found, [place] * len(found), 400 * counts / RESAMPLES, "tab:blue")
    for (key, title), shift in zip(CHARTED.items(), (-0.21, -0.07, 0.07, 0.21), strict=True):
        by_figure.plot(ranking.ranks(key), places + shift, "o", label=title)
    for axes, title in ((resampled, "By score, on resampled cases"), (by_figure, "By each figure")):
        axes.set(title=title, xlabel="Rank", xticks=places + 1, xlim=(0.5, len(places) + 0.5))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _panels(ranking: Ranking, count: int) -> tuple[Figure, list[Axes]]:
    """Side by side, with a row for each method."""
    rows = len(ranking.methods)
    figure = Figure(figsize=(12, 1.8 + 0.35 * rows), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    panels[0].set_yticks(range(rows), ranking.methods, parse_math=False)
    panels[0].set_ylim(rows - 0.5, -0.5)
    return figure, panels
