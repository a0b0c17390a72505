"""A pydicom plugin for the JPEG forms that Pillow lacks, in which most CBCT devices save.

libjpeg-turbo, through imagecodecs, is twice as fast as pydicom's own choices and runs in threads.
"""

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "imagecodecs"
SYNTAXES = uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode(source: bytes, runner: DecodeRunner) -> bytearray:
    frame = imagecodecs.jpeg_decode(source)
    runner.set_option("bits_allocated", 8 * frame.itemsize)
    if frame.ndim == 3:
        runner.set_option("photometric_interpretation", "RGB")
        runner.set_option("planar_configuration", 0)
    return bytearray(frame.data)


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(NAME, (__name__, "decode"))
