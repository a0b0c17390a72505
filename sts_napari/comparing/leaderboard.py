"""Writing a comparison: one HTML page that needs nothing else, and two CSV files."""

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from sts_napari.comparing import charts
from sts_napari.comparing.entries import Entry
from sts_napari.errors import UserError
from sts_napari.files import atomic_write
from sts_napari.progress import counted
from sts_napari.scoring.ranking import LEVEL, RESAMPLES, Ranking
from sts_napari.sheets import csv_bytes, html_page, html_table

FILES = "report.html", "summary.csv", "cases.csv"
TITLES = charts.CHARTED | {
    "iou": "IoU of the teeth",
    "hd95": "HD95",
    "tooth_dice": "Dice per tooth",
    "identification": "Identification",
}
FEWEST = 5  # with fewer cases no one-sided test can reach 5%


def require_room(folder: Path, *, overwrite: bool) -> None:
    for name in FILES:
        if (folder / name).exists() and not overwrite:
            raise UserError(
                f"{folder / name} already exists. Choose another folder, or use --overwrite."
            )


def write_leaderboard(entries: dict[str, Entry], about: str, folder: Path) -> str:
    """Returns the ranking as text."""
    results = {name: entry.scores for name, entry in entries.items()}
    if not any(result.cases for result in results.values()):
        raise UserError("Nothing could be scored.")
    if len({tuple(result.cases) for result in results.values()}) > 1:
        raise UserError("A scan could not be read for every entry, so they cannot be compared.")
    ranking = Ranking.of(results)
    contents = _page(ranking, entries, about).encode(), _summary(ranking), _cases(ranking, entries)
    for name, content in zip(FILES, contents, strict=True):
        with atomic_write(folder / name) as file:
            file.write(content)
    scores, dice = (ranking.figures[key].mean(axis=1) for key in ("sts_score", "dice"))
    lines = zip(ranking.ranks("sts_score"), scores, dice, ranking.methods, strict=True)
    rows = (f"{rank:4}  {score:.4f}  {mean:.4f}  {name}" for rank, score, mean, name in lines)
    return "\n".join(["Rank   Score    Dice", *rows, f"Wrote {folder / FILES[0]}."])


def _summary(ranking: Ranking) -> bytes:
    columns: dict[str, Sequence[object]] = {"method": ranking.methods}
    columns["rank"] = ranking.ranks("sts_score").tolist()
    columns["rank_low"], columns["rank_high"] = _rank_bounds(ranking)
    for key, values in ranking.figures.items():
        columns[f"{key}_mean"] = values.mean(axis=1).tolist()
        columns[f"{key}_sd"] = values.std(axis=1, ddof=int(values.shape[1] > 1)).tolist()
        columns[f"{key}_rank"] = ranking.ranks(key).tolist()
    for other, chances in zip(ranking.methods, ranking.p_values("sts_score").T, strict=True):
        columns[f"p_better_than_{other}"] = chances.tolist()
    return csv_bytes([[*columns], *zip(*columns.values(), strict=True)])


def _cases(ranking: Ranking, entries: dict[str, Entry]) -> bytes:
    rows = [
        [name, case, *(entries[name].scores.figures(case).get(key, "") for key in ranking.figures)]
        for name in ranking.methods
        for case in entries[name].scores.cases
    ]
    return csv_bytes([["method", "case", *ranking.figures], *rows])


def _rank_bounds(ranking: Ranking) -> list[list[int]]:
    bounds = np.quantile(ranking.resampled_ranks(), [0.025, 0.975], axis=1, method="nearest")
    return [*bounds.tolist()]


def _page(ranking: Ranking, entries: dict[str, Entry], about: str) -> str:
    cases = ranking.figures["sts_score"].shape[1]
    few = f" With fewer than {FEWEST} cases no difference can be significant." * (cases < FEWEST)
    sections = {
        "Ranking": (
            f"{about} {counted(cases, 'case')}; mean ± standard deviation. The score is 0.4 Dice + "
            "0.3 IoU + 0.3 (1 - Hausdorff), as the STS 2023 scorer computes them. These are not "
            "results of the challenge.",
            _table(ranking),
        ),
        "Case by case": ("", _picture(charts.box_plots(ranking).savefig)),
        "Significance": (
            "Orange where the row's method is better than the column's, by a one-sided Wilcoxon "
            f"signed-rank test at {LEVEL:.0%}, not corrected for the number of pairs.{few}",
            _picture(charts.significance_maps(ranking).savefig),
        ),
        "Stability of the ranking": (
            f"The cases were drawn again {RESAMPLES:,} times; a dot's area is how often a method "
            "had that rank.",
            _picture(charts.stability(ranking).savefig),
        ),
        "The worst cases": (
            "Green is right, orange too much, and blue missed.",
            "".join(_worst(name, entries[name]) for name in ranking.methods),
        ),
    }
    parts = (
        f"<h2>{title}</h2><p>{escape(words)}</p>{more}" for title, (words, more) in sections.items()
    )
    return html_page("Comparison", "".join(parts))


def _table(ranking: Ranking) -> str:
    keys = [key for key in TITLES if key in ranking.figures]
    rows = []
    for index, (low, high) in enumerate(zip(*_rank_bounds(ranking), strict=True)):
        values = [ranking.figures[key][index] for key in keys]
        spreads = [f"{one.mean():.4f} ± {one.std(ddof=int(len(one) > 1)):.4f}" for one in values]
        rank = ranking.ranks("sts_score")[index]
        rows.append([rank, ranking.methods[index], f"{low} to {high}", *spreads])
    return html_table(["Rank", "Method", "Rank, 95%", *(TITLES[key] for key in keys)], rows)


def _worst(name: str, entry: Entry) -> str:
    figures = (
        f"<figure>{_picture(picture.save)}<figcaption>Case {escape(case)}: Dice "
        f"{entry.scores.cases[case].dice:.3f}</figcaption></figure>"
        for case, picture in entry.worst.items()
    )
    return f"<h3>{escape(name)}</h3>{''.join(figures)}"


def _picture(save: Callable[..., object]) -> str:
    save(png := io.BytesIO(), format="png")
    return f'<img alt="" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
