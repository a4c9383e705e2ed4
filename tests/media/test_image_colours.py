"""Whatever marks a still's colours, and whatever else its file holds."""

import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

import lutbench
from lutbench.lut import LUT
from lutbench.media import Options, open_frames, read_rgb, read_visible, render
from lutbench.media.images.reading import read_picture
from tests.media.tools import ffmpeg, noise

NATIVE = LUT.identity().as_kind("native")
PQ_WHITE = 0.5807  # 203 nits


def codes(path):
    rgb = read_rgb(path)
    return rgb[0, 0] * (255 / np.iinfo(rgb.dtype).max)


def png_with(path, colour, **chunks):
    plain = cv2.imencode(".png", np.full((8, 8, 3), colour[::-1], colour.dtype))[1].tobytes()
    named = [name.encode() + body for name, body in chunks.items()]
    extra = b"".join(struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in named)
    path.write_bytes(plain[:33] + extra + plain[33:])
    return path


def by_littlecms(path):
    image = Image.open(path)
    profile = io.BytesIO(image.info["icc_profile"])
    return ImageCms.profileToProfile(image.convert("RGB"), profile, ImageCms.createProfile("sRGB")).getpixel((0, 0))


@pytest.mark.parametrize("suffix", [".png", ".avif", ".heic"])
@pytest.mark.parametrize("source", ["full.png", "narrow.png", "in.avif"])
def test_an_hdr_still_keeps_its_tags_and_depth_or_is_tone_mapped(source, suffix, apply, tmp_path):
    import imagecodecs

    png_with(tmp_path / "full.png", np.uint16([PQ_WHITE * 65535] * 3), cICP=bytes([9, 16, 0, 1]))
    png_with(tmp_path / "narrow.png", np.uint16([(16 + 219 * PQ_WHITE) * 256] * 3), cICP=bytes([9, 16, 0, 0]))
    white = np.full((8, 8, 3), round(PQ_WHITE * 1023), np.uint16)
    (tmp_path / "in.avif").write_bytes(
        imagecodecs.avif_encode(white, 90, bitspersample=10, primaries=9, transfer=16, matrix=9)
    )
    assert "--lut_kind" in apply(tmp_path / source, tmp_path / f"out{suffix}", status=1).err
    [kept] = render(tmp_path / source, tmp_path / f"kept{suffix}", NATIVE)
    picture = read_picture(kept)
    assert (picture.primaries, picture.transfer, picture.rgb.dtype) == (9, 16, np.uint16)
    assert picture.rgb / 65535 == pytest.approx(PQ_WHITE, abs=0.003)
    [mapped] = lutbench.apply(tmp_path / source, tmp_path / f"mapped{suffix}", LUT.identity(), lut_kind="look")
    [jpeg] = render(tmp_path / source, tmp_path / "out.jpg", NATIVE)
    assert not read_picture(mapped).is_hdr
    assert np.array([codes(kept), codes(mapped), codes(jpeg)]) == pytest.approx(214, abs=1.5)


@pytest.mark.parametrize("suffix", [".png", ".avif"])
def test_ffmpeg_sees_the_hdr_tags_that_we_write(suffix, tmp_path):
    source = png_with(tmp_path / "in.png", np.uint16([40000] * 3), cICP=bytes([9, 18, 0, 1]))
    [output] = render(source, tmp_path / f"out{suffix}", NATIVE)
    tags = ffmpeg("-show_entries", "frame=color_transfer,color_primaries", output, program="ffprobe")
    assert b"arib-std-b67" in tags
    assert b"bt2020" in tags


P3_CHROMATICITIES = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


@pytest.mark.parametrize(
    ("colour", "chunks", "expected"),
    [
        ((200, 100, 50), {"cICP": bytes([12, 13, 0, 1])}, (215, 93, 31)),  # Display P3
        ((200, 100, 50), {"gAMA": struct.pack(">I", 45455), "cHRM": P3_CHROMATICITIES}, (216, 93, 25)),
        ((55, 13, 2), {"cICP": bytes([1, 8, 0, 1])}, (128, 64, 22)),  # linear light
        ((55, 13, 2), {"gAMA": struct.pack(">I", 100000)}, (128, 64, 22)),
    ],
)
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_pngs_chunks(colour, chunks, expected, suffix, apply, tmp_path):
    source = png_with(tmp_path / "in.png", np.uint8(colour), **chunks)
    assert codes(source) == pytest.approx(expected, abs=2)
    apply(source, tmp_path / f"out{suffix}")
    assert Image.open(tmp_path / f"out{suffix}").getpixel((0, 0)) == colour
    assert by_littlecms(tmp_path / f"out{suffix}") == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    "chunks", [{"gAMA": struct.pack(">I", 45455)}, {"gAMA": struct.pack(">I", 50994)}, {"cICP": bytes([1, 1, 0, 1])}]
)
def test_the_chunks_of_ordinary_pngs_change_nothing(chunks, tmp_path):
    assert tuple(read_rgb(png_with(tmp_path / "in.png", np.uint8([9, 99, 199]), **chunks))[0, 0]) == (9, 99, 199)


@pytest.mark.parametrize("tags", [{Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}, {Base.ColorSpace: 2}])
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_adobe_rgb_marked_only_in_exif(tags, suffix, apply, tmp_path):
    exif = Image.Exif()
    exif[IFD.Exif] = tags
    source = tmp_path / f"in{suffix}"
    options = {"exif": exif, "quality": 100} if suffix == ".jpg" else {"tiffinfo": {IFD.Exif: tags}}
    Image.new("RGB", (16, 16), (190, 70, 60)).save(source, **options)
    apply(source, tmp_path / "kept.jpg")
    render(source, tmp_path / "srgb.jpg", LUT.identity(), sdr=True)
    assert Image.open(tmp_path / "kept.jpg").getpixel((0, 0)) == pytest.approx((190, 70, 60), abs=1)
    shown = [codes(source), by_littlecms(tmp_path / "kept.jpg"), codes(tmp_path / "srgb.jpg")]
    assert np.abs(np.subtract(shown, (219, 68, 57))).max() <= 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "storage",
    [{}, {"byteorder": ">", "compression": "lzw"}, {"bigtiff": True, "tile": (16, 16), "compression": "zlib"}],
)
def test_tiff_variants(dtype, storage, tmp_path):
    top = np.iinfo(dtype).max
    rgb = noise(20, 30, 3, dtype=dtype)
    alpha = noise(20, 30, 1, dtype=dtype) // 2 + top // 2
    multiplied = np.round(rgb * (alpha / top)).astype(dtype)
    grey = rgb[..., :1]
    variants = {
        "white is zero": (top - grey[..., 0], {"photometric": "miniswhite"}, grey, None),
        "grey and alpha": (np.dstack([grey, alpha]), {"photometric": "minisblack", "extrasamples": [2]}, grey, alpha),
        "premultiplied": (np.dstack([multiplied, alpha]), {"photometric": "rgb", "extrasamples": [1]}, rgb, alpha),
        "spare channel": (np.dstack([rgb, alpha]), {"photometric": "rgb", "extrasamples": [0]}, rgb, None),
        "planar": (np.moveaxis(rgb, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, rgb, None),
    }
    for name, (stored, layout, expected, opacity) in variants.items():
        tifffile.imwrite(tmp_path / "in.tif", stored, **layout, **storage)
        render(tmp_path / "in.tif", tmp_path / "out.tif", LUT.identity(), Options(overwrite=True))
        expected = expected if opacity is None else np.dstack([expected, opacity])
        written = np.atleast_3d(tifffile.imread(tmp_path / "out.tif"))
        assert written.shape == expected.shape, name
        assert np.abs(written.astype(int) - expected).max() <= (name == "premultiplied"), name


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16, np.uint32])
def test_tiffs_with_no_known_white_are_refused(dtype, apply, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.ones((8, 8, 3), dtype), photometric="rgb")
    assert "save it with 8 or 16 bits" in apply(tmp_path / "in.tif", tmp_path / "out.tif", status=1).err


def test_a_second_picture_is_not_dropped_in_silence(apply, tmp_path):
    first, second = Image.new("RGB", (32, 32), "red"), Image.new("RGB", (32, 32), "blue")
    gain_map = b'<x:xmpmeta xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"/>'
    first.save(tmp_path / "ultra.jpg", "MPO", save_all=True, append_images=[second.copy()], xmp=gain_map)
    first.save(tmp_path / "motion.jpg", xmp=b'<x:xmpmeta Camera:MotionPhoto="1"/>')
    first.save(tmp_path / "stereo.jpg", "MPO", save_all=True, append_images=[second.copy()])
    first.save(tmp_path / "pages.tif", save_all=True, append_images=[second.copy()])
    first.convert("CMYK").save(tmp_path / "print.tif", save_all=True, append_images=[second.copy()])
    burst = pillow_heif.from_pillow(first)
    burst.add_from_pillow(second)
    burst.save(tmp_path / "burst.heic")
    told = {"ultra.jpg": "gain map", "motion.jpg": "video", "pages.tif": "more pages", "print.tif": "more pages"}
    for name in (*told, "stereo.jpg", "burst.heic"):
        assert told.get(name, "more pictures") in apply(tmp_path / name, tmp_path / f"{name}.png").err
        assert codes(tmp_path / f"{name}.png") == pytest.approx((255, 0, 0), abs=3)
    first.save(tmp_path / "plain.jpg")
    assert not apply(tmp_path / "plain.jpg", tmp_path / "plain.png").err


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
@pytest.mark.parametrize("text", ["© Café 写真".encode(), "写真家".encode("shift-jis")])
def test_exif_text_keeps_its_bytes(suffix, text, apply, tmp_path):
    exif = Image.Exif()
    exif.update({Base.Copyright: text, IFD.Exif: {Base.LensModel: "x" * len(text)}})
    block = exif.tobytes().replace(b"x" * len(text), text)
    Image.new("RGB", (16, 16), "red").save(tmp_path / "in.jpg", exif=block)
    apply(tmp_path / "in.jpg", tmp_path / f"once{suffix}")
    apply(tmp_path / f"once{suffix}", tmp_path / "twice.jpg")
    kept = Image.open(tmp_path / "twice.jpg").getexif()
    assert kept[Base.Copyright] == kept.get_ifd(IFD.Exif)[Base.LensModel] == text.decode("latin-1")
    apply(tmp_path / "in.jpg", tmp_path / "deep.tif", "--bit_depth", 16)
    assert text in (tmp_path / "deep.tif").read_bytes()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".avif", ".heic"])
def test_a_grey_file_stays_grey_unless_it_is_tinted(suffix, tmp_path):
    Image.linear_gradient("L").resize((32, 32)).save(tmp_path / "in.png")
    table = LUT.identity(5).to_table()
    [darker] = render(tmp_path / "in.png", tmp_path / f"darker{suffix}", LUT.from_table(table**2))
    [tinted] = render(
        tmp_path / "in.png", tmp_path / f"tinted{suffix}", LUT.from_table(table * [[[[1]]], [[[1]]], [[[0.8]]]])
    )
    modes = [
        (pillow_heif.open_heif if suffix in (".heic", ".avif") else Image.open)(path).mode for path in (darker, tinted)
    ]
    assert modes == ["L", "RGB"]
    assert read_rgb(darker).mean() == pytest.approx(255 / 3, abs=4)


def cut_out(hidden_colour, shape):
    """A gradient with noise, seen through a box or a ring."""
    y, x = np.indices((60, 90))
    seen = (abs(x - 40) < 25) & (abs(y - 30) < 15) if shape == "box" else abs(np.hypot(x - 45, y - 30) - 20) < 7
    rgb = (np.dstack([x, 2 * y, x + y]) + noise(60, 90, 3) // 8).astype(np.uint8)
    return np.dstack([np.where(seen[..., None], rgb, np.uint8(hidden_colour)), np.where(seen, 255, 2)]).astype(np.uint8)


@pytest.mark.parametrize("shape", ["box", "ring"])
@pytest.mark.parametrize("as_frames", [False, True])
def test_hidden_colours_count_in_no_statistic(shape, as_frames, tmp_path):
    pixels = cut_out(255, shape)
    seen = pixels[..., 3] > 2
    (tmp_path / "in").mkdir()
    Image.fromarray(pixels).save(source := tmp_path / "in/a.png")
    measured = [read_visible(source), open_frames(source, visible=True).read(0, 1)]

    def plan(clip):
        measured.extend([clip.frames.read(0, 1), next(clip.thumbnails(45)).rgb])
        return lambda frames: (measured.append(frame) or 255 - frame for frame in frames)

    render(source.parent, tmp_path / "out", plan, Options(frames=as_frames))
    assert len(measured) == 5
    for picture in measured:
        colours = picture.reshape(-1, 3)
        assert colours.mean(axis=0) == pytest.approx(pixels[seen, :3].mean(axis=0), abs=1)
        assert colours.std(axis=0) == pytest.approx(pixels[seen, :3].std(axis=0), rel=0.2)
    pixels[seen, :3] = 255 - pixels[seen, :3]
    assert np.array_equal(Image.open(tmp_path / "out/a.png"), pixels)


def test_a_cut_out_is_measured_as_its_crop():
    assert np.array_equal(read_visible(cut_out(255, "box")), cut_out(0, "box")[16:45, 16:65, :3])
