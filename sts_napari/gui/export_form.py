"""The form for exporting."""

from datetime import datetime
from pathlib import Path

from magicgui.types import FileDialogMode
from magicgui.widgets import CheckBox, ComboBox, Container, FileEdit, PushButton, SpinBox

from sts_napari.exchange.choices import FORMATS, Export
from sts_napari.gui.office import Office
from sts_napari.scans.names import EXPORT_FOLDER

OPTIONS = {
    "everything": ("Also the cases that are not accepted", "As they stand, drafts included"),
    "binary": ("Without tooth numbers", "Only tooth against background"),
    "names": (
        "With the scans' file names",
        "They may be patients' names. Otherwise files get case numbers.",
    ),
    "images": ("With the images", "Their headers are left behind"),
}
SIDES = "top", "right", "bottom", "left"


def export_form(office: Office) -> Container:  # type: ignore[type-arg]
    choices = [(format.words, name) for name, format in FORMATS.items() if name != "model"]
    what = ComboBox(name="what", label="What", choices=choices, tooltip="What to write")
    boxes = {
        name: CheckBox(name=name, text=text, tooltip=tip) for name, (text, tip) in OPTIONS.items()
    }
    tip = "Black out this share of each image's edge, where devices burn in the patient's name"
    margins = Container(
        name="blank",
        label="Blank, %",
        layout="horizontal",
        widgets=[SpinBox(name=side, min=0, max=49, tooltip=tip) for side in SIDES],
    )
    where = FileEdit(
        name="where",
        label="Into",
        mode=FileDialogMode.EXISTING_DIRECTORY,
        value=Path.home(),
        tooltip="A new folder is made here",
    )
    go = PushButton(name="go", text="Export", tooltip="Write the files")
    form = Container(widgets=[what, *boxes.values(), margins, where, go])

    def show_what_applies() -> None:
        labels = what.value != "csv" and not FORMATS[what.value].submission
        boxes["everything"].enabled = boxes["binary"].enabled = labels
        boxes["names"].enabled = not FORMATS[what.value].submission
        boxes["images"].enabled = what.value in ("masks", "slicer")
        margins.enabled = Export(what.value, images=boxes["images"].value).has_images

    def start() -> None:
        # A new folder each time, so that nothing is ever overwritten.
        folder = Path(str(where.value)) / f"{EXPORT_FOLDER} {datetime.now():%Y-%m-%d %H.%M.%S}"
        how = {name: box.value and box.enabled for name, box in boxes.items()}
        blank = [margins[side].value * margins.enabled for side in SIDES]
        office.start(
            "export", folder=str(folder), how={**how, "format": what.value, "blank": blank}
        )
        form.native.window().close()

    for widget in (what, boxes["images"]):
        widget.changed.connect(show_what_applies)
    go.clicked.connect(start)
    show_what_applies()
    return form
