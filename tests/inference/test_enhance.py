"""The shipped weights, as users meet them."""

import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import uniform_filter
from skimage.metrics import peak_signal_noise_ratio as psnr

import lutbench
from lutbench.colour.codes import to_unit
from lutbench.data import ArrayFrames, Clip
from lutbench.data.darkening import Exposure
from lutbench.data.synthetic import Darkened, sample_photo
from lutbench.denoisers.base import measure_motion
from lutbench.errors import LutbenchError
from lutbench.interpolators import TorchInterpolator
from lutbench.lut import LUT, read_lut
from lutbench.media import Options, open_frames, read_rgb, write_rgb
from lutbench.models import read_checkpoint
from lutbench.models.checkpoints import SHIPPED_WEIGHTS
from lutbench.models.windows import process_windows
from lutbench.ops.pictures import to_array, to_tensor
from lutbench.training.wavelut import WaveLUT

IDENTITY = LUT.identity().to_table()


@pytest.fixture(scope="module")
def enhancer():
    return lutbench.Enhancer(device="cpu")


def photo(name="motorcycle_left.png", step=4):
    return np.ascontiguousarray(read_rgb(sample_photo(name))[::step, ::step])


def darken(frames, stops=5):
    rng = np.random.default_rng(0)
    return np.stack([Exposure(stops, 20_000, 2).capture(frame, rng) for frame in frames])


def under(picture, stops):
    return (picture * 2 ** (-stops / 2.2)).round().astype(np.uint8)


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
    stops = float(said.split(" stops")[0].split()[-1])
    assert stops == pytest.approx(2.2 * np.log2(output.mean() / dark.mean()), abs=0.2)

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
    source = shared / "videos/night/people-03.mp4"
    lutbench.enhance(source, tmp_path / "out.mkv", options=Options(codec="ffv1"))
    before, after = open_frames(source), open_frames(tmp_path / "out.mkv")
    assert (len(after), after.size) == (len(before), before.size)
    assert after.read(40, 1).mean() > 2 * before.read(40, 1).mean()
    cli("enhance", source, tmp_path / "frame.png", "--preview", float(45 / before.rate))
    scores = [psnr(frame, read_rgb(tmp_path / "frame.png")) for frame in after]
    assert np.argmax(scores) == 45
    assert scores[45] > 35


def test_sixteen_bits_give_the_same_picture(enhancer):
    [dark] = darken([photo()])
    assert np.abs(enhancer(dark) - enhancer(dark.astype(np.uint16) * 257) / 257).max() < 0.7


@pytest.mark.parametrize("size", [(1, 1), (3, 50), (33, 17)])
def test_any_size(enhancer, size):
    frames = np.random.default_rng(0).integers(0, 30, (2, *size, 3), np.uint8)
    assert enhancer(frames).shape == frames.shape


def test_floats_and_pillow_images_work_and_other_arrays_are_refused(enhancer):
    [dark] = darken([photo()])
    assert np.abs(255 * enhancer(dark / 255) - enhancer(dark)).max() < 0.7
    assert np.array_equal(enhancer(Image.fromarray(dark)), enhancer(dark))
    assert np.array_equal(lutbench.enhance(Image.fromarray(dark)), enhancer(dark))
    with pytest.raises(LutbenchError, match="int64"):
        enhancer(dark.astype(int))


def test_most_well_exposed_pictures_are_left_exactly_alone(enhancer, shared):
    unseen = [read_rgb(path) for path in Darkened(shared / "photos").originals("test").values()]
    untouched = [np.array_equal(enhancer(picture), picture) for picture in unseen if picture.mean() > 100]
    assert len(untouched) > 20
    assert np.mean(untouched) > 0.6


@pytest.mark.parametrize("name", ["motorcycle_left.png", "grace_hopper.jpg", "chelsea.png", "rocket.jpg"])
def test_a_darker_copy_never_comes_out_much_brighter(enhancer, name):
    means = np.array([enhancer(under(photo(name), stops)).mean() for stops in np.arange(0, 5.1, 0.5)])
    assert (means - np.minimum.accumulate(means)).max() < 12
    assert means[-1] > 2 * under(photo(name), 5).mean()


@pytest.mark.parametrize("seconds", [3, 10])
def test_falling_light_is_followed_smoothly(enhancer, seconds):
    stops = np.r_[np.zeros(25), np.linspace(0, 5, 25 * seconds), np.full(25, 5)]
    picture = photo("chelsea.png", 3)
    clip = [under(picture[:64, index // 6 :][:, :80], stop) for index, stop in enumerate(stops)]
    means = levels(enhancer(np.stack(clip)))
    assert (means - np.minimum.accumulate(means)).max() < 12
    assert np.abs(np.diff(means)).max() < 3
    assert means[-1] > 0.75 * means[0]


def test_a_flash_stays_a_flash(enhancer):
    clip = darken(pan(photo(), 40), 4)
    flashed = clip.copy()
    flashed[20:23] = darken(pan(photo(), 40), 2)[20:23]
    plain, output = levels(enhancer(clip)), levels(enhancer(flashed))
    assert output[20:23].min() > plain[20] + 25
    assert np.abs(np.delete(output - plain, [20, 21, 22])).max() < 2


def test_the_controls(cli, tmp_path, enhancer):
    [dark] = darken([photo()])
    write_rgb(tmp_path / "dark.png", dark)
    write_rgb(tmp_path / "bright.png", 255 - (255 - photo()) // 3)

    def run(*flags):
        cli("enhance", tmp_path / "dark.png", tmp_path / "out.png", "--overwrite", *flags)
        return read_rgb(tmp_path / "out.png").astype(float)

    shadows = dark.max(-1) < dark.mean()
    for stops in (-1, 1):
        ratio = run("--exposure", stops)[shadows].mean() / enhancer(dark)[shadows].mean()
        assert 2.2 * np.log2(ratio) == pytest.approx(stops, abs=0.3)
    assert np.abs(run("--denoise", 0.5) - (run("--denoise", 0) + run()) / 2).mean() < 0.4
    assert "+0.0 stops" in cli("enhance", tmp_path / "bright.png", tmp_path / "same.png").err
    for flags in (["--exposure", 9], ["--exposure", -5], ["--denoise", 1.5]):
        assert "must be from" in cli("enhance", tmp_path / "dark.png", tmp_path / "no.png", *flags, status=1).err


def test_luts_before_and_after_are_one_pass_and_go_into_the_saved_lut(cli, tmp_path, enhancer):
    [dark] = darken([photo()])
    negative, sepia = (LUT.from_table(table) for table in (1 - IDENTITY, IDENTITY * [[[[1]]], [[[0.9]]], [[[0.7]]]]))
    write_rgb(tmp_path / "negative.png", 255 - dark)
    negative.write(tmp_path / "negative.cube")
    sepia.write(tmp_path / "sepia.cube")
    luts = "--input_lut", tmp_path / "negative.cube", "--lut", tmp_path / "sepia.cube"
    cli("enhance", tmp_path / "negative.png", tmp_path / "out.png", *luts, "--save_lut", tmp_path / "all.cube")
    assert psnr(sepia.apply(enhancer(dark)), read_rgb(tmp_path / "out.png")) > 45
    assert psnr(read_lut(tmp_path / "all.cube").apply(255 - dark), read_rgb(tmp_path / "out.png")) > 25


def test_grey_stays_grey_and_hidden_colours_do_not_count(tmp_path, enhancer):
    [dark] = darken([photo()])
    assert np.ptp(enhancer(dark[..., [1, 1, 1]]), axis=-1).max() <= 1
    cutout = np.pad(np.dstack([dark, np.full(dark.shape[:2], 255, np.uint8)]), [(60, 60), (60, 60), (0, 0)])
    cutout[cutout[..., 3] == 0, :3] = 255
    result = np.array(lutbench.enhance(Image.fromarray(cutout)))
    assert result[60:-60, 60:-60, :3].mean() == pytest.approx(enhancer(dark).mean(), rel=0.1)


def test_a_red_logo_stays_red(enhancer):
    [night] = darken([photo()])
    night[8:24, 8:40] = 200, 20, 25
    assert enhancer(night)[16, 24, 1:].max() < 50 < 190 < enhancer(night)[16, 24, 0]


@pytest.mark.parametrize("name", ["motorcycle_left.png", "grace_hopper.jpg", "rocket.jpg"])
def test_a_magenta_black_level_is_not_amplified(enhancer, name):
    dark = under(photo(name), 4)
    dark[:, : dark.shape[1] // 4] = 0
    red, green, blue = enhancer(dark + np.array([14, 4, 14], np.uint8))[:, :10].mean((0, 1))
    assert min(red, blue) - green < 15  # the input has 10, and the gain is 3 or more


def test_a_backlit_subject_is_lifted_without_a_halo(enhancer):
    picture = np.full((200, 300, 3), 225, np.uint8)
    picture[50:, 70:230] = under(photo("grace_hopper.jpg", 1)[60:360:2, 100:420:2], 3)
    output = enhancer(picture).astype(float)
    assert output[50:, 70:230].mean() > 1.3 * picture[50:, 70:230].mean()
    assert np.ptp(output[120, :66, 1]) <= 3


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

    assert swing(enhancer(lit)) < min(4, swing(list(process_windows(enhancer.network, lit))) / 2)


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
    assert levels(output[20:]) == pytest.approx(levels(enhancer(clip[20:], rate=5)), abs=3)
    assert levels(output)[19] > 70


def test_export_to_onnx_and_to_weights(cli, tmp_path, enhancer):
    onnxruntime = pytest.importorskip("onnxruntime")
    [dark] = darken([photo()[:100, :110]])
    cli("export", "wavelut/fast", tmp_path / "fast.onnx", "--size", "110x100")
    frames = (dark.transpose(2, 0, 1)[None, :, None] / 255).astype(np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "fast.onnx")
    output, *state = session.run(None, {"frames": frames})
    assert psnr(enhancer(dark) / 255, output[0, :, 0].transpose(1, 2, 0).clip(0, 1).astype(float)) > 45
    assert str(Path(lutbench.__file__).parent).encode() not in (tmp_path / "fast.onnx").read_bytes()

    clip = to_tensor(darken(pan(photo(), 4)[::3]))[None]
    clip[:, :, 0] = torch.from_numpy(frames[:, :, 0])
    carried = {f"state_{index}": part for index, part in enumerate(state)}
    motion = measure_motion(clip)[:, :, 1].contiguous().numpy()
    [second] = session.run(["output"], {"frames": clip[:, :, 1:].numpy(), "motion": motion, **carried})
    assert psnr(enhancer(to_array(clip[0], np.uint8))[1], to_array(torch.from_numpy(second[0]), np.uint8)[0]) > 40
    cli("export", "wavelut/fast", tmp_path / "copy.safetensors")
    assert read_checkpoint(tmp_path / "copy.safetensors").config == read_checkpoint("wavelut/fast").config


def test_a_subject_on_black_is_not_blown_out(enhancer):
    picture = np.zeros((150, 260, 3), np.uint8)
    down, across = np.ogrid[-75:75, -130:130]
    inside = np.hypot(down, across) < 50
    picture[inside] = photo("chelsea.png", 1)[60:210, 100:360][inside]
    output = enhancer(picture)
    assert output[inside].mean() < 1.3 * picture[inside].mean()
    assert output[~inside].mean() < 2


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
@pytest.mark.parametrize("options", [{}, {"denoise": False}, {"strength": 0.6}])
def test_the_fused_kernels_give_what_stock_torch_gives(dtype, options):
    dark = darken([photo(step=1)[:301, :530]]).astype(dtype) * (np.iinfo(dtype).max // 255)
    fused, stock = (lutbench.Enhancer(device="cpu", **options) for _ in range(2))
    stock.network.interpolator = TorchInterpolator()
    assert psnr(stock(dark), fused(dark)) > 50


def test_denoising_puts_no_fog_on_a_plain_sky(enhancer):
    [dusk] = darken([photo("rocket.jpg", 1)], stops=2)
    change = enhancer(dusk) - lutbench.Enhancer(device="cpu", denoise=False)(dusk).astype(float)
    assert np.abs(uniform_filter(change, (15, 15, 1))).max() < 12


def test_tiles_leave_no_seam_in_a_photo_or_a_video(enhancer):
    wide = np.tile(photo(step=1)[200:264], (1, 3, 1))
    clip = darken([wide[:, 3 * index :][:, :2100] for index in range(3)])
    tiled = lutbench.Enhancer(device="cpu")
    tiled.network.denoiser.tile_pixels = 1
    difference = np.abs(tiled(clip).astype(int) - enhancer(clip))
    assert difference[0].max() <= 1
    assert difference.max() <= 3


@pytest.mark.parametrize("pixels", [2**24, 3 * 110 * 140, 1])
@pytest.mark.parametrize("options", [{}, {"denoise": 0}, {"strength": 0.6, "denoise": 0.5}])
def test_batches_as_on_a_gpu_give_what_single_frames_give(monkeypatch, pixels, options):
    shots = [darken(pan(photo(), 11), 4), darken(pan(photo("rocket.jpg", 3), 10), 3)]
    clip = np.pad(np.concatenate(shots), [(0, 0), (20, 20), (0, 0), (0, 0)])
    enhancer = lutbench.Enhancer(device="cpu", **options)
    single, lookups = enhancer(clip), []
    monkeypatch.setattr("lutbench.inference.enhancer.enhancer._BATCHING_DEVICES", ["cpu"])
    monkeypatch.setattr("lutbench.inference.enhancer.enhancer.BATCH_PIXELS", pixels)
    enhancer.network.interpolator.register_forward_hook(lambda _, given, result: lookups.append(len(result)))
    assert psnr(single, enhancer(clip)) > 50
    assert lookups == {2**24: [8, 3, 8, 2], 1: []}.get(pixels, [3, 3, 3, 2, 3, 3, 3, 1])


def write_video(path, frames, pixels="yuv420p"):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0", "preset": "ultrafast"})
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], pixels
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("pixels", "settings", "options"),
    [
        ("yuv420p", {}, {}),
        ("yuv420p", {"denoise": 0}, {"bit_depth": 10}),
        ("yuv420p10le", {"strength": 0.6, "denoise": 0.5, "exposure": 0.5}, {"bit_depth": 8}),
    ],
)
def test_a_video_on_its_planes_is_what_rgb_frames_give(tmp_path, pixels, settings, options):
    clip = np.pad(darken(pan(photo(), 12), 4), [(0, 0), (20, 20), (0, 0), (0, 0)])
    source = write_video(tmp_path / "dark.mkv", clip, pixels)
    lutbench.enhance(source, tmp_path / "out.mkv", **settings, options=Options(codec="ffv1", **options))
    ours = to_unit(open_frames(tmp_path / "out.mkv").read(0, 12))
    theirs = to_unit(lutbench.Enhancer(**settings)(open_frames(source).read(0, 12)))
    assert psnr(theirs, ours) > (35 if settings.get("denoise") == 0 else 37)
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.006)
    assert ours[:, :18].max() < 0.005


def test_a_second_decoder_for_large_frames_changes_little(tmp_path, monkeypatch):
    source, lossless = write_video(tmp_path / "dark.mkv", darken(pan(photo(), 12), 4)), Options(codec="ffv1")
    lutbench.enhance(source, tmp_path / "once.mkv", options=lossless)
    monkeypatch.setattr("lutbench.inference.enhancer.enhancer._MOST_HELD", 0)
    lutbench.enhance(source, tmp_path / "twice.mkv", options=lossless)
    assert psnr(*(open_frames(tmp_path / name).read(0, 12) for name in ("once.mkv", "twice.mkv"))) > 40


@pytest.mark.parametrize("steady", [True, False])
def test_scoring_is_steady_if_asked(enhancer, steady):
    clip = darken(pan(photo(), 6))
    model = WaveLUT(
        enhancer.network.generator, enhancer.network.prior, denoiser=enhancer.network.denoiser, steady=steady
    )
    scored = np.stack(list(model.eval().process(Clip("pan", ArrayFrames(clip)))))
    assert np.array_equal(scored, enhancer(clip)) == steady
    assert np.array_equal(scored, [enhancer(frame) for frame in clip]) != steady


def test_other_generators_are_steadied_too(shared):
    released = lutbench.Enhancer(shared.parent / "released/version-1/wavelut-fast.safetensors", device="cpu")
    clip = darken(pan(photo(), 60))
    lit = clip.copy()
    lit[20:40, :30, :40] = 255
    assert np.abs(levels(released(lit)[:, 60:]) - levels(released(clip)[:, 60:])).max() < 3
    with pytest.raises(LutbenchError, match="ExposureBases does not"):
        lutbench.Enhancer(released.network, exposure=1)
