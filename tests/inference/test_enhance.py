"""The shipped weights, as users meet them."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from skimage.metrics import peak_signal_noise_ratio as psnr

import lutbench
from lutbench.data.darkening import Exposure
from lutbench.data.synthetic import Darkened, sample_photo
from lutbench.errors import LutbenchError
from lutbench.interpolators import TorchInterpolator
from lutbench.lut import read_lut
from lutbench.media import Options, open_frames, read_rgb, write_rgb
from lutbench.models import read_checkpoint
from lutbench.models.checkpoints import SHIPPED_WEIGHTS
from lutbench.models.windows import process_windows


@pytest.fixture(scope="module")
def enhancer():
    return lutbench.Enhancer(device="cpu")


def photo(name="motorcycle_left.png", step=4):
    return np.ascontiguousarray(read_rgb(sample_photo(name))[::step, ::step])


def darken(frames, stops=5):
    rng = np.random.default_rng(0)
    return np.stack([Exposure(stops, 20_000, 2).capture(frame, rng) for frame in frames])


def pan(picture, count):
    return np.stack([picture[:100, index // 2 : index // 2 + 110] for index in range(count)])


def levels(frames):
    return frames.mean((1, 2, 3))


def test_the_weights_are_small():
    assert (SHIPPED_WEIGHTS / "wavelut-fast.safetensors").stat().st_size < 5e6


def test_a_dark_photo_through_the_command_and_through_python(cli, tmp_path):
    [dark] = darken([photo()])
    write_rgb(tmp_path / "dark.png", dark)
    said = cli("enhance", tmp_path / "dark.png", tmp_path / "out.png", "--save_lut", tmp_path / "look.cube").err
    output = read_rgb(tmp_path / "out.png")
    assert psnr(photo(), output) > psnr(photo(), dark) + 10
    reported = float(said.split(" dB")[0].split()[-1])
    assert reported == pytest.approx(psnr(output, read_lut(tmp_path / "look.cube").apply(dark)), abs=0.2)
    assert reported > 25

    lutbench.enhance(tmp_path / "dark.png", tmp_path / "half.png", strength=0.5)
    assert np.abs(read_rgb(tmp_path / "half.png") - (output / 2 + dark / 2)).max() <= 1
    assert "--overwrite" in cli("enhance", tmp_path / "dark.png", tmp_path / "out.png", status=1).err
    cli("enhance", tmp_path / "dark.png", tmp_path / "out.png", "--overwrite", "--no_denoise")
    assert 25 < psnr(output, read_rgb(tmp_path / "out.png")) < 50


def test_the_command_loads_no_training_library(tmp_path):
    write_rgb(tmp_path / "dark.png", photo() // 8)
    script = (
        "import sys; from lutbench.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'lightning', 'timm', 'kornia', 'torchmetrics'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, "enhance", tmp_path / "dark.png", tmp_path / "out.png"], check=True)


def test_a_real_dark_video_and_its_preview(cli, shared, tmp_path):
    source = shared / "videos/dark/dark4.mp4"
    lutbench.enhance(source, tmp_path / "out.mp4", denoise=False, options=Options(preset="ultrafast"))
    cli("enhance", source, tmp_path / "frame.png", "--preview", "2", "--no_denoise")
    before, after = open_frames(source), open_frames(tmp_path / "out.mp4")
    assert (len(after), after.size) == (len(before), before.size)
    assert after.read(40, 1).mean() > 3 * before.read(40, 1).mean()
    assert max(psnr(frame, read_rgb(tmp_path / "frame.png")) for frame in after) > 35


def test_sixteen_bits_and_bfloat16_give_the_same_picture(enhancer):
    [dark], exact = darken([photo()]), lutbench.Enhancer(device="cpu", bfloat16=False)
    deep = exact(dark.astype(np.uint16) * 257) / 257
    assert np.abs(exact(dark) - deep).max() < 0.51
    error = enhancer(dark) - deep
    assert np.abs(error).max() < 3 and np.square(error).mean() < 0.4**2


@pytest.mark.parametrize("size", [(1, 1), (3, 50), (33, 17)])
def test_any_size(enhancer, size):
    frames = np.random.default_rng(0).integers(0, 30, (2, *size, 3), np.uint8)
    assert enhancer(frames).shape == frames.shape


def test_floats_are_refused(enhancer):
    with pytest.raises(LutbenchError, match="uint8 or uint16"):
        enhancer(np.zeros((4, 4, 3)))


def test_well_exposed_pictures_are_left_alone(enhancer, shared):
    unseen = [read_rgb(path) for path in Darkened(shared / "photos").originals("test").values()]
    unseen += [open_frames(path).read(0, 1)[0] for path in (shared / "videos/daylight").glob("[ck]*.mp4")]
    errors = [np.square(enhancer(picture) - picture.astype(float)).mean() for picture in unseen if picture.mean() > 80]
    assert len(errors) > 30
    assert max(errors) < 255**2 / 1000


@pytest.mark.parametrize("level", [0, 1, 16])
def test_blank_frames_stay_as_they_are(enhancer, level):
    assert np.all(enhancer(np.full((3, 40, 40, 3), level, np.uint8)) == level)


def test_bars_stay_black_and_do_not_change_the_exposure(enhancer):
    [dark] = darken([photo()])
    boxed = enhancer(np.pad(dark, [(37, 37), (10, 10), (0, 0)]))
    inside = boxed[37:-37, 10:-10]
    assert boxed.sum() == inside.sum()
    assert inside.mean() == pytest.approx(enhancer(dark).mean(), rel=0.04)


def test_lamps_and_captions_keep_their_detail(enhancer):
    [night] = darken([photo()])
    night[10:20, 10:20], night[10:20, 20:30] = 170, 250
    output = enhancer(night)[15].astype(int)
    assert output[15].max() + 3 < output[25].min()
    assert np.ptp(output[25]) <= 4


def test_murky_footage_gains_no_colour_blotches(enhancer, shared):
    [frame] = open_frames(shared / "videos/dark/dark4.mp4").read(40, 1)
    output = enhancer(frame)
    assert output.mean() > 4 * frame.mean()
    assert np.array_equal(output[454:], frame[454:])  # a bar that compression has tinted
    assert np.ptp(output, axis=-1).mean() < 0.15 * output.mean()


def test_a_passing_lamp_does_not_pump(enhancer):
    clip = darken(pan(photo(), 75))
    lit = clip.copy()
    for index in range(25, 50):
        lit[index, :30, 3 * (index - 25) :][:, :40] = 255 * np.sin(np.pi * (index - 24) / 26)

    def swing(frames):
        return np.abs(levels(np.array(frames)[:, 60:]) - levels(enhancer(clip)[:, 60:])).max()

    assert swing(list(process_windows(enhancer.network, lit))) > 15
    assert swing(enhancer(lit)) < 3


def test_a_fade_stays_a_fade(enhancer):
    gains = np.r_[np.ones(15), np.linspace(1, 0, 40), np.zeros(10)][:, None, None, None]
    bright = (pan(photo("chelsea.png", 2), 65) * gains).round().astype(np.uint8)
    assert np.abs(levels(enhancer(bright)) - levels(bright)).max() < 1
    faded = levels(enhancer((darken(pan(photo(), 65)) * gains).round().astype(np.uint8)[::-1]))[::-1]
    assert faded[45] < faded[15] / 2
    assert faded[-10:].max() == 0


def test_a_cut_changes_the_mapping_at_once(enhancer):
    first, second = darken(pan(photo(), 20), 4), darken(pan(photo("rocket.jpg", 3), 12), 3)
    together = enhancer(np.concatenate([first, second]))
    assert np.array_equal(together, np.concatenate([enhancer(first), enhancer(second)]))


def test_switching_the_light_on_is_followed_at_once(enhancer):
    clip = pan(photo("chelsea.png", 2), 40)
    output = enhancer(np.concatenate([darken(clip[:20]), clip[20:]]), rate=5)
    assert np.array_equal(output[20:], clip[20:])
    assert levels(output)[19] > 70


def test_export_to_onnx_and_to_weights(cli, tmp_path, enhancer):
    onnxruntime = pytest.importorskip("onnxruntime")
    [dark] = darken([photo()[:100, :110]])
    cli("export", "wavelut/fast", tmp_path / "fast.onnx", "--size", "110x100")
    frames = (dark.transpose(2, 0, 1)[None, :, None] / 255).astype(np.float32)
    [output] = onnxruntime.InferenceSession(tmp_path / "fast.onnx").run(None, {"frames": frames})
    assert psnr(enhancer(dark) / 255, output[0, :, 0].transpose(1, 2, 0).clip(0, 1).astype(float)) > 40
    cli("export", "wavelut/fast", tmp_path / "copy.safetensors")
    assert read_checkpoint(tmp_path / "copy.safetensors").config == read_checkpoint("wavelut/fast").config


def test_a_bar_with_a_subtitle_in_it_is_left_as_it_is(enhancer):
    [dark] = darken([photo()])
    boxed = np.pad(dark, [(37, 37), (0, 0), (0, 0)])
    boxed[-25:-15, 40:140:3], boxed[-25:-15, 41:140:3] = 235, 2
    output = enhancer(boxed)
    assert np.array_equal(output[-37:], boxed[-37:])
    assert output[37:-37].mean() == pytest.approx(enhancer(dark).mean(), rel=0.04)


def test_a_black_sky_with_a_dim_cloud_is_no_bar(enhancer):
    [night] = darken([photo()])
    night[:40], night[10:16, 30:80], night[40:, 60:] = 0, 12, night[40:, 60:] * (np.arange(85) > 30)[:, None, None]
    assert enhancer(night)[13, 55].min() > 24


def test_a_lit_night_has_its_shadows_lifted_and_its_noisy_bars_left(enhancer, shared):
    frames = open_frames(shared / "videos/dark/dark2.mp4").read(60, 70)[::10]
    output = enhancer(frames)
    for bar in np.s_[:, :52], np.s_[:, 440:]:
        assert np.array_equal(output[bar], frames[bar])
    assert np.median(output[:, 60:425]) > 1.4 * np.median(frames[:, 60:425])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("options", [{}, {"denoise": False}, {"strength": 0.6}, {"bfloat16": False}])
def test_the_fused_kernels_give_what_stock_torch_gives_in_tiles_too(dtype, options):
    dark = darken([photo(step=1)[:301, :530]]).astype(dtype) * (np.iinfo(dtype).max // 255)
    fused, stock = (lutbench.Enhancer(device="cpu", **options) for _ in range(2))
    fused.network.denoiser.tile_pixels, stock.network.interpolator = 1, TorchInterpolator()
    assert psnr(stock(dark), fused(dark)) > 50


def test_denoising_puts_no_fog_on_a_plain_sky(enhancer):
    [dusk] = darken([photo("rocket.jpg", 1)], stops=2)
    change = enhancer(dusk) - lutbench.Enhancer(device="cpu", denoise=False)(dusk).astype(float)
    assert np.abs(uniform_filter(change, (15, 15, 1))).max() < 12
