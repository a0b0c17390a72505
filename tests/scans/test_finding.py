import pytest

from sts_napari.scans.finding import find_scans
from sts_napari.scans.names import distinct


def found_in(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found = find_scans(folder)

    def short(path):
        return path and path.path.relative_to(folder).as_posix()

    return {short(pair.scan): short(pair.mask) for pair in found.pairs}, found


@pytest.mark.parametrize(
    "pairs",
    [
        {"train/image/1.png": "train/mask/1.png", "test/image/1.png": None},
        {"labelled/image/a.nii.gz": "labelled/label/a.nii.gz", "unlabelled_image/b.nii.gz": None},
        {"a.v2.JPG": "a.v2_Mask.png", "b.jpg": None, "b.nii": "b_mask.nii.gz"},
        {"a.jpg": "masks/a.png", "no_label/b.jpg": None, "cases without masks/c.jpg": None},
        {"images/train/1.png": "masks/train/1.png", "images/val/1.png": "masks/val/1.png"},
        {"x/image/1.jpg": "x/mask/1.png", "y/image/1.jpg": "y/mask/1.png"},
    ],
)
def test_layouts(tmp_path, pairs):
    names = filter(None, [*pairs, *pairs.values(), "._a.jpg", ".cache/t.png", "notes.txt"])
    paired, found = found_in(tmp_path, *names)
    assert paired == pairs
    assert not found.problems


def test_what_is_left_out_is_named(tmp_path):
    names = ["image/a.png", "mask/a.png", "overlay/a.png", "mask/lost.png", "ct/1.dcm", "ct/2.gif"]
    paired, found = found_in(tmp_path, *names, "b.png", "b_mask.png", "b_seg.png")
    assert paired == {"b.png": None, "image/a.png": "mask/a.png"}
    told = " ".join(found.problems + found.notes)
    for words in (
        "lost.png: it is a mask",
        "several masks",
        "1.dcm: it is empty",
        "1 file left out; only PNG",
        "overlay: pictures named like",
    ):
        assert words in told


def test_names_are_made_distinct_without_taking_anothers():
    assert distinct(["a", "A", "a-2", "b"]) == ["a", "A-3", "a-2", "b"]
