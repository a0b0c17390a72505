"""Finding the scans among files and folders, and the mask that goes with each."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL import Image

from sts_napari.errors import UnreadableError, UserError
from sts_napari.kinds import Kind
from sts_napari.progress import counted
from sts_napari.scans import annotations, stacks
from sts_napari.scans.archives import holds_dicom
from sts_napari.scans.causes import MISNAMED, causes
from sts_napari.scans.found import Found
from sts_napari.scans.names import (
    DICOM,
    GENERIC,
    READABLE,
    has_ending,
    is_named_as_mask,
    kind_of,
    looks_like_a_panoramic,
    name_of,
)
from sts_napari.scans.pairing import Namesakes, Offer, in_mask_folder, pair_up
from sts_napari.scans.source import Form, MaskFile, Source
from sts_napari.scans.walking import walk

UNSUPPORTED = ".gif", ".webp", ".heic", ".jp2", ".rar", ".7z", ".tar", ".tgz", ".iso", ".hdr"
PROGRAMS = ".exe", ".dll", ".jar", "autorun.inf", "info.plist", "dicomdir"


def find_scans(*sources: Path, known: Collection[Source] = ()) -> Found:
    """`known` scans spare reading their DICOM headers again."""
    search = _Search()
    for source in sources:
        search.look_at(source)
    return search.finish(known)


def scans_at(*sources: Path, known: Collection[Source] = ()) -> Found:
    """Like `find_scans`, but sources with nothing to import are an error."""
    for source in sources:
        if not source.exists():
            raise UserError(f"{source} does not exist.")
    found = find_scans(*sources, known=known)
    if not found.pairs:
        lines = [f"{sources[0]} holds no panoramic or CBCT. {READABLE} can be read."]
        raise UserError("\n".join(lines + (found.problems + found.notes)[:5]))
    return found


def source_at(path: Path) -> Source:
    """The one scan that a file, a folder or a zip holds."""
    found = find_scans(path)
    if len(found.pairs) == 1:
        return found.pairs[0].scan
    if found.pairs:
        raise UnreadableError(f"it holds {len(found.pairs)} scans, not one")
    raise UnreadableError((found.problems or ["it holds no scan"])[0].removeprefix(f"{path}: "))


class _Search:
    def __init__(self) -> None:
        self.found = Found()
        self.roots: dict[Path, Path] = {}  # each file, and the folder that it was found under
        self.named: set[Path] = set()  # the files that the user gave one by one
        self.scans: list[Source] = []
        self.offers: list[Offer] = []
        self.discs: set[Path] = set()  # folders where DICOM files come with a viewer

    def look_at(self, source: Path) -> None:
        folder = source.parent if source.name.upper() == "DICOMDIR" and source.is_file() else source
        if folder.is_dir():
            self.roots |= dict.fromkeys(walk(folder, self.found.problems), folder)
        else:
            self.roots.setdefault(source, source.parent)
            self.named.add(source)

    def finish(self, known: Collection[Source]) -> Found:
        dicom = dict.fromkeys(filter(holds_dicom, self.roots))
        if dicom:
            self.discs = {path.parent for path in self.roots if has_ending(path, *PROGRAMS)}
        pictures, unsupported = [], Counter[Path]()
        for path, root in self.roots.items():
            try:
                if path in dicom:
                    continue
                if has_ending(path, ".zip"):
                    self._zip(path)
                elif has_ending(path, ".json"):
                    self._json(path)
                elif (kind := kind_of(path)) is None:
                    self._other(path)
                    unsupported[path.parent] += has_ending(path, *UNSUPPORTED) and not self._disc(
                        path
                    )
                elif kind is Kind.PXI and self._disc(path) and not _is_a_radiograph(path):
                    pictures.append(path)  # not even a mask, whatever it is called
                elif is_named_as_mask(path) or in_mask_folder(path, root):
                    self._mask(path, kind)
                elif kind is Kind.PXI:
                    pictures.append(path)
                else:
                    self.scans.append(Source(path, name_of(path), kind, Form.VOLUME))
            except UnreadableError as error:
                if has_ending(path, *DICOM) or not self._disc(path):
                    self.found.problems.append(f"{path}: {error}")
        if dicom:
            from sts_napari.scans.dicom.finding import in_folders

            self.scans += in_folders([*dicom], self.named, known, self.found)
        self._pictures(pictures)
        for folder, count in (+unsupported).items():
            self.found.problems.append(
                f"{folder}: {counted(count, 'file')} left out; only {READABLE} can be read"
            )
        self._name_folders()
        self._ownerless()
        pair_up(self.scans, self.offers, self.found)
        return self.found

    def _disc(self, path: Path) -> Path | None:
        """The export that a file came along with, unless the user has named that file."""
        return (
            None if path in self.named else next((f for f in path.parents if f in self.discs), None)
        )

    def _zip(self, path: Path) -> None:
        from sts_napari.scans.dicom.finding import in_zip

        self.scans += (scans := in_zip(path, self.found))
        if not scans and path in self.named:
            raise UnreadableError("it holds no DICOM scan")

    def _other(self, path: Path) -> None:
        if path in self.named or has_ending(path, *DICOM):
            with causes(path):
                path.open("rb").close() if path.is_file() else None
            wrong = MISNAMED if has_ending(path, *DICOM) else ""
            raise UnreadableError(wrong or f"only {READABLE} can be read")

    def _mask(self, path: Path, kind: Kind) -> None:
        names = path.parent.parent / "dataset.json"
        described = path.parent.name.lower() in ("labelstr", "labelsts") and names.is_file()
        mask = MaskFile(path, names=names if described else None)
        either = has_ending(path, ".seg.nrrd")
        self.offers.append(Offer(mask, (name_of(path),), None if either else kind, path))

    def _json(self, path: Path) -> None:
        content = annotations.read_json(path)
        if annotations.is_labelme(content):
            picture = annotations.named_picture(content.get("imagePath"))
            self.offers.append(
                Offer(MaskFile(path), (name_of(path), name_of(picture)), Kind.PXI, path)
            )
        elif annotations.is_coco(content):
            with causes(path):
                for image in content["images"]:
                    picture = annotations.named_picture(image["file_name"])
                    # train.json goes with the pictures in a folder called train.
                    near = path.parent / path.stem.removeprefix("instances_") / picture
                    self.offers.append(
                        Offer(MaskFile(path, image["id"]), (name_of(picture),), Kind.PXI, near)
                    )
        elif path in self.named:
            raise UnreadableError("it is neither LabelMe nor COCO")

    def _pictures(self, pictures: list[Path]) -> None:
        pictures = self._without_a_viewers(pictures)
        stacked = set()
        for run in stacks.stacks_among(pictures):
            folder, members = run[0].parent, tuple(path.name for path in run)
            self.scans.append(Source(folder, folder.resolve().name, Kind.CBCT, Form.STACK, members))
            stacked.update(run)
        for path in pictures:
            if path not in stacked:
                paged = has_ending(path, ".tif", ".tiff") and stacks.has_slices_as_pages(path)
                kind, form = (Kind.CBCT, Form.STACK) if paged else (Kind.PXI, Form.PICTURE)
                self.scans.append(Source(path, name_of(path), kind, form))

    def _without_a_viewers(self, pictures: list[Path]) -> list[Path]:
        """A CBCT's export comes with previews and a viewer's icons, which are no panoramics."""
        self.discs |= {s.path for s in self.scans if s.form is Form.DICOM and s.members}
        kept, left_out = [], Counter[Path]()
        for path in pictures:
            if (disc := self._disc(path)) is None or _is_a_radiograph(path):
                kept.append(path)
            else:
                left_out[disc] += 1
        for disc, count in left_out.items():
            self.found.notes.append(
                f"{disc}: left out {counted(count, 'picture')} beside the DICOM files"
            )
        return kept

    def _name_folders(self) -> None:
        """Slices in patient/DICOM/SE1 go by `patient`, as long as that holds no other volume."""
        volumes = [scan for scan in self.scans if scan.kind is Kind.CBCT]
        holding = Counter(folder for scan in volumes for folder in (scan.path, *scan.path.parents))
        for index, scan in enumerate(self.scans):
            if scan.members and scan.path.is_dir():
                folder, root = scan.path, self.roots.get(scan.files[0], scan.path)
                while (
                    GENERIC.fullmatch(folder.name)
                    and folder != root
                    and holding[folder.parent] == 1
                ):
                    folder = folder.parent
                if folder != scan.path:
                    self.scans[index] = replace(scan, name=folder.resolve().name)

    def _ownerless(self) -> None:
        """Some files that look like masks bring their own scan, or are one."""
        namesakes = Namesakes(self.scans)
        for offer in [*self.offers]:
            path = offer.mask.path
            if offer.mask.image_id is not None or offer.kind is None:
                continue
            owners = namesakes.owners(offer)
            if has_ending(path, ".json") and not owners:
                self._scan_of_labelme(path)
            elif path in self.named and not owners:
                self.offers.remove(offer)
                form = Form.PICTURE if offer.kind is Kind.PXI else Form.VOLUME
                self.scans.append(Source(path, name_of(path), offer.kind, form))

    def _scan_of_labelme(self, path: Path) -> None:
        content = annotations.read_json(path)
        picture = path.parent / annotations.named_picture(content.get("imagePath")).name
        if kind_of(picture) is Kind.PXI and picture.is_file():
            self.scans.append(Source(picture, name_of(picture), Kind.PXI, Form.PICTURE))
        elif content.get("imageData"):
            self.scans.append(Source(path, name_of(path), Kind.PXI, Form.LABELME))


def _is_a_radiograph(path: Path) -> bool:
    with suppress(Exception), Image.open(path) as image:
        if looks_like_a_panoramic(image.size):
            return image.convert("RGB").reduce(16).convert("HSV").getchannel("S").entropy() < 1
    return False
