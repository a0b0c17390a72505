"""Turning whatever a decoder raises into a cause that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from PIL import Image, UnidentifiedImageError

from sts_napari.errors import UnreadableError
from sts_napari.kinds import Kind
from sts_napari.scans.scan import limit_in_words

MISNAMED = "its content is not what its name says"


@contextmanager
def causes(path: Path) -> Iterator[None]:
    if not path.exists():
        raise UnreadableError("there is no such file")
    if not (path.is_dir() or path.stat().st_size):
        raise UnreadableError("it is empty")
    try:
        yield
    except UnreadableError:
        raise
    except PermissionError as error:
        raise UnreadableError("you have no permission to read it") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(f"it is {limit_in_words(Kind.PXI)}") from error
    except MemoryError as error:
        raise UnreadableError("there is not enough free memory to read it") from error
    except UnidentifiedImageError as error:
        raise UnreadableError(MISNAMED) from error
    except BadZipFile as error:
        raise UnreadableError("it is a damaged or unfinished zip") from error
    except Exception as error:  # the decoders raise a dozen unrelated types on damaged files
        # ITK and pydicom put the cause last.
        detail = next(filter(None, map(str.strip, str(error).splitlines()[::-1])), "")
        raise UnreadableError(f"it is damaged or cut short ({detail[:120]})") from error
