"""Which of another tool's labels are teeth, going by their names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sts_napari.errors import UserError
from sts_napari.teeth.codes import FDI

QUADRANTS = {"upper right": 1, "upper left": 2, "lower left": 3, "lower right": 4}
PLACES = (
    "central incisor", "lateral incisor", "canine", "first premolar", "second premolar",
    "first molar", "second molar", "third molar",
)  # fmt: skip
SYNONYMS = {
    "maxillary": "upper", "mandibular": "lower", "1st": "first", "2nd": "second", "3rd": "third",
    "cuspid": "canine", "bicuspid": "premolar", "center": "core", "centre": "core",
}  # fmt: skip
TOOTH_WORDS = {"tooth", "teeth", "dentition", "crown", "enamel", "dentin", "dentine", "pulp"}
TOOTH_WORDS |= {kind + s for kind in ("incisor", "canine", "premolar", "molar") for s in ("", "s")}
PARTS = {"crown", "enamel", "dentin", "dentine", "pulp"}
NOT_TEETH = {"implant", "bridge", "pontic", "bracket", "bone", "jawbone", "nerve", "socket"}


@dataclass(frozen=True)
class Meaning:
    """Each list of label values is one group. Labels that are in none are background."""

    numbered: dict[int, list[int]]  # by FDI code
    single: list[list[int]]  # one tooth each, without a number
    several: list[list[int]]  # teeth that still have to be separated
    cores: list[int]  # the labels among those that mark the middle of each tooth

    @property
    def teeth(self) -> list[int]:
        groups = [*self.numbered.values(), *self.single, *self.several]
        return [value for group in groups for value in group]


def tooth_name(code: int) -> str:
    """A name that `meaning_of` reads back."""
    return f"tooth {code}" if code in FDI else "unnumbered tooth"


def meaning_of(labels: Mapping[str, int]) -> Meaning:
    numbered: dict[int, list[int]] = {}
    counted: dict[int, list[int]] = {}
    several: dict[str, list[int]] = {}
    cores = []
    for name, value in labels.items():
        words = [
            SYNONYMS.get(word, word) for word in re.findall(r"1st|2nd|3rd|[a-z]+|\d+", name.lower())
        ]
        numbers, rest = (
            [int(w) for w in words if w.isdigit()],
            {w for w in words if not w.isdigit()},
        )
        if not value or rest & NOT_TEETH:
            continue
        if code := _spelled_out(words):
            numbered.setdefault(code, []).append(value)
        elif len(numbers) == 1 and (rest & TOOTH_WORDS or rest <= {"fdi", "t"}):
            counted.setdefault(numbers[0], []).append(value)
        elif rest & TOOTH_WORDS or rest in ({"border"}, {"core"}):
            several.setdefault(" ".join(sorted(rest & {"upper", "lower"})), []).append(value)
            cores += [value] if "core" in rest else []
    # "Tooth 11" among teeth 1 to 32 is the eleventh tooth, not the upper right incisor.
    if all(number in FDI or number > 50 for number in counted):
        for code in FDI & set(counted):
            numbered.setdefault(code, []).extend(counted.pop(code))
    return Meaning(numbered, [*counted.values()], [*several.values()], cores)


def required_meaning(labels: Mapping[str, int]) -> Meaning:
    if not (meaning := meaning_of(labels)).teeth:
        raise UserError(
            f"None of this model's labels ({', '.join(labels)}) is named like a tooth. In its "
            "dataset.json, call them 'teeth', or give them their FDI numbers as in 'tooth 11'."
        )
    return meaning


def _spelled_out(words: list[str]) -> int:
    """The code of a name like "Upper Right First Molar", or 0."""
    quadrant = next((q for name, q in QUADRANTS.items() if set(name.split()) <= set(words)), 0)
    text = " ".join(words).replace("wisdom", "third molar")
    place = next((index for index, name in enumerate(PLACES, 1) if name in text), 0)
    if {"primary", "deciduous"} & set(words):
        quadrant, place = quadrant and quadrant + 4, place - 2 * (place > 5)
    return code if (code := 10 * quadrant + place) in FDI else 0
