import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps

from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import read_rgb, render, write_rgb
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.writing import write_picture
from tests.media.tools import ffmpeg, noise, psnr

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# sRGB with its red and blue primaries exchanged: the code (255, 0, 0) means blue.
SWAPPED = SRGB.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
RAMPS = np.dstack([*np.meshgrid(np.arange(64) * 4, np.arange(32) * 8), np.full((32, 64), 90)]).astype(np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif"])
def test_lossless_formats_keep_alpha(suffix, apply, cycle, tmp_path):
    pixels = noise(9, 13, 4)
    Image.fromarray(pixels).save(tmp_path / f"in{suffix}", lossless=True, exact=True)
    apply(tmp_path / f"in{suffix}", tmp_path / f"out{suffix}", lut=cycle)
    assert np.array_equal(Image.open(tmp_path / f"out{suffix}"), pixels[..., [1, 2, 0, 3]])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits(suffix, channels, apply, cycle, tmp_path):
    pixels = noise(9, 13, channels, dtype=np.uint16)
    cv2.imwrite(str(tmp_path / f"in{suffix}"), pixels)  # its TIFFs are LZW, as Photoshop's often are
    apply(tmp_path / f"in{suffix}", tmp_path / f"out{suffix}", lut=cycle)
    order = {1: 0, 3: [2, 0, 1], 4: [2, 0, 1, 3]}[channels]  # OpenCV's channels run B, G, R
    assert np.array_equal(cv2.imread(str(tmp_path / f"out{suffix}"), cv2.IMREAD_UNCHANGED), pixels[..., order])


def test_sixteen_bit_tiff_layouts(tmp_path):
    pixels = noise(9, 13, 3, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "big-endian.tif", pixels, byteorder=">")
    tifffile.imwrite(tmp_path / "planar.tif", np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate")
    tifffile.imwrite(tmp_path / "turned.tif", np.rot90(pixels), extratags=[(274, "H", 1, 6)])
    for path in tmp_path.iterdir():
        assert np.array_equal(read_rgb(path), pixels), path.name


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", ".jpg"), ("LA", ".png"), ("1", ".png"), ("P", ".png"), ("CMYK", ".jpg"), ("CMYK", ".tif")],
)
def test_other_modes(mode, suffix, apply, tmp_path):
    options = {"transparency": 0} if mode == "P" else {}
    Image.fromarray(RAMPS).convert(mode).save(tmp_path / f"in{suffix}", **options)
    apply(tmp_path / f"in{suffix}", tmp_path / "out.png")
    before, after = (Image.open(tmp_path / name).convert("RGBA") for name in (f"in{suffix}", "out.png"))
    assert np.array_equal(after, before)


@pytest.mark.parametrize("code", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_orientation_applies_once_and_exif_is_kept(code, suffix, apply, tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: code, ExifTags.Base.Model: "Camera"})
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:05:06 07:08:09"}
    Image.fromarray(RAMPS).save(tmp_path / f"in{suffix}", exif=exif.tobytes(), quality=95)
    apply(tmp_path / f"in{suffix}", tmp_path / f"out{suffix}")
    upright = Image.fromarray(RAMPS)
    upright.info["exif"] = exif.tobytes()
    upright, written = ImageOps.exif_transpose(upright), Image.open(tmp_path / f"out{suffix}")
    assert written.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] == "2024:05:06 07:08:09"
    assert written.getexif()[ExifTags.Base.Model] == "Camera"
    assert psnr(ImageOps.exif_transpose(written), np.ravel(upright)) > 35


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp", ".heic", ".bmp"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_a_profile_is_kept_by_apply_and_converted_for_models(suffix, scale, apply, tmp_path):
    write_picture(tmp_path / "in.png", Picture(RAMPS * scale, icc=SWAPPED))
    apply(tmp_path / "in.png", tmp_path / f"kept{suffix}")
    render(tmp_path / "in.png", tmp_path / f"srgb{suffix}", LUT.identity(), sdr=True)
    for name, profile in (("kept", None if suffix == ".bmp" else SWAPPED), ("srgb", None)):
        assert read_picture(tmp_path / f"{name}{suffix}").icc == profile
        rgb = read_rgb(tmp_path / f"{name}{suffix}")
        assert psnr(rgb * (255 / np.iinfo(rgb.dtype).max), RAMPS[..., ::-1]) > 38


@pytest.mark.parametrize("profile", [SRGB, SRGB[:200]], ids=["srgb", "broken"])
def test_an_srgb_or_unusable_profile_changes_nothing(profile, tmp_path):
    Image.fromarray(RAMPS).save(tmp_path / "in.png", icc_profile=profile)
    assert np.array_equal(read_rgb(tmp_path / "in.png"), RAMPS)


def test_a_phones_heic(apply, cycle, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    pillow_heif.from_pillow(Image.fromarray(RAMPS)).save(tmp_path / "IMG.HEIC", exif=exif.tobytes(), quality=95)
    apply(tmp_path / "IMG.HEIC", tmp_path / "out.png", lut=cycle)
    assert psnr(ImageOps.exif_transpose(Image.open(tmp_path / "out.png")), np.rot90(RAMPS, -1)[..., [1, 2, 0]]) > 35


def test_an_hdr_heic_stays_hdr_or_is_tone_mapped(tmp_path):
    diffuse_white = np.full((32, 32, 3), 0.75 * 65535, np.uint16)
    tags = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9}
    pillow_heif.from_bytes("RGB;16", (32, 32), diffuse_white.tobytes()).save(tmp_path / "in.heic", **tags)
    render(tmp_path / "in.heic", tmp_path / "out.heic", LUT.identity().as_kind("native"))
    assert pillow_heif.open_heif(tmp_path / "out.heic").info["nclx_profile"]["transfer_characteristics"] == 18
    render(tmp_path / "in.heic", tmp_path / "out.jpg", LUT.identity().as_kind("native"))
    assert 205 < Image.open(tmp_path / "out.jpg").getpixel((0, 0))[0] < 225


def test_jpeg_shows_transparency_as_white(apply, tmp_path):
    Image.new("RGBA", (8, 8), (255, 0, 0, 0)).save(tmp_path / "in.png")
    assert "transparency" in apply(tmp_path / "in.png", tmp_path / "out.jpg").err
    assert read_rgb(tmp_path / "out.jpg").min() == 255


def test_the_content_decides_the_format(tmp_path):
    write_rgb(tmp_path / "a.png", RAMPS)
    assert np.array_equal(read_rgb((tmp_path / "a.png").rename(tmp_path / "a.jpg")), RAMPS)


def test_an_animation_is_not_cut_to_one_frame(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=32x32:d=0.1", "-f", "apng", tmp_path / "moving.png")
    with pytest.raises(LutbenchError, match="animation"):
        read_rgb(tmp_path / "moving.png")
