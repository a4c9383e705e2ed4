"""The EXIF tags that pass from a photo to its graded copy."""

from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

# A TIFF keeps its pixel layout among its EXIF tags, and that must not reach another file.
TEXT_TAGS = (Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist, Base.Copyright)
_WINDOWS_TAGS = (Base.Rating, Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject)
_STALE_TAGS = (IFD.Interop, Base.ExifImageWidth, Base.ExifImageHeight)
_SRGB, _ADOBE_RGB, _UNCALIBRATED = 1, 2, 0xFFFF  # values of ColorSpace


class _Verbatim(str):
    """Pillow reads text as Latin-1 and writes it as ASCII. This writes the bytes that were read, in any encoding."""

    def encode(self, *_: Any, **__: Any) -> bytes:
        return super().encode("latin-1", "replace")


def parse_exif(block: bytes | None) -> Image.Exif:
    exif = Image.Exif()
    exif.load(block or b"")
    return exif


def portable_tags(exif: Image.Exif) -> dict[int, Any]:
    """The tags that stay true of the output: no orientation, layout or thumbnail."""

    def verbatim(tags: dict[int, Any]) -> dict[int, Any]:
        return {tag: _Verbatim(value) if isinstance(value, str) else value for tag, value in tags.items()}

    kept = verbatim({tag: exif[tag] for tag in (*TEXT_TAGS, *_WINDOWS_TAGS) if tag in exif})
    for directory in (IFD.Exif, IFD.GPSInfo):
        if tags := {tag: value for tag, value in exif.get_ifd(directory).items() if tag not in _STALE_TAGS}:
            if tags.get(Base.ColorSpace) == _ADOBE_RGB:
                tags[Base.ColorSpace] = _UNCALIBRATED  # from now on a profile says it, for as long as it is true
            kept[directory] = verbatim(tags)
    return kept


def portable_exif(exif: Image.Exif) -> bytes | None:
    kept = Image.Exif()
    try:
        kept.update(portable_tags(exif))
        return kept.tobytes() if kept else None
    except Exception:  # Pillow raises many types on malformed tags, which should not cost the picture.
        return None


def marks_adobe_rgb(exif: Image.Exif) -> bool:
    """Cameras embed no profile. They follow DCF 2.0, which names Adobe RGB `R03`, or set ColorSpace to 2."""
    try:
        tags = exif.get_ifd(IFD.Exif)
        index = exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) if IFD.Interop in tags else None
    except Exception:  # as above
        return False
    return tags.get(Base.ColorSpace) == _ADOBE_RGB or (index == "R03" and tags.get(Base.ColorSpace) != _SRGB)
