"""Telling, by its first bytes, a file that no sample format could make sense of."""

import re

from paralimr.errors import ParalimrError

_UNPACK = "unpack it first"
_CONVERT = "save its samples as SigMF, WAV or raw I/Q"
_BY_NAME = "give it as a file, not through a pipe"
_KINDS = {
    rb"PK\x03\x04": ("a zip archive", _UNPACK),
    rb".{257}ustar": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("packed by zstd", _UNPACK),
    rb"\x04\x22\x4d\x18": ("packed by lz4", _UNPACK),
    rb"\x1f\x8b\x08[\x00-\x1f]|\xfd7zXZ\x00|BZh[1-9]1AY&SY": ("packed twice", _UNPACK),
    rb"\x1f\x9d[\x89-\x90]": ("packed by compress", _UNPACK),
    rb"LZIP\x01": ("packed by lzip", _UNPACK),
    rb"ZIQ[_2]": ("SatDump's ZIQ", _CONVERT),
    rb"\x93NUMPY": ("a NumPy array", _CONVERT),
    rb"\x89HDF\r\n": ("an HDF5 file", _CONVERT),
    rb"MATLAB \d": ("a MATLAB file", _CONVERT),
    rb"BLUE(EEEI|IEEE)": ("a Midas BLUE file", _CONVERT),
    rb"\x80[\x02-\x05]\x95.{3}\x00{5}": ("a Python pickle", _CONVERT),
    rb"\xd4\xc3\xb2\xa1|\n\r\r\n": ("a packet capture", _CONVERT),
    rb"\x89PNG\r\n|%PDF-\d|\xff\xd8\xff.{3}(JFIF|Exif)": ("a picture", "give the recording"),
    rb"(RIFF|RF64).{4}WAVE": ("a WAV file", _BY_NAME),
    rb"[\x07\x09]\x07\x02\x00\x04strt": ("a file_meta_sink file", _BY_NAME),
    # Quiet 8-bit samples can all be printable, but then none is a space, a quote or a line's end.
    rb'(?=.*[ "\n])([\t\r\n -~]|[\xc2-\xf4][\x80-\xbf]{0,3})+\Z': ("text", _CONVERT),
    rb'(\xef\xbb\xbf)?\s*\{\s*"[\w:]+"\s*:|\xff\xfe\{\x00[\s"]\x00': ("JSON", "give the recording"),
}


def refuse_if_not_samples(name: str, head: bytes) -> None:
    for signature, (kind, advice) in reversed(_KINDS.items()):
        if re.match(signature, head, re.DOTALL):
            raise ParalimrError(f"{name} is {kind}, not raw samples; {advice}")
