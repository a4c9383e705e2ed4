import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench import native
from lutbench.colour.stages import Stage
from lutbench.native import frames
from lutbench.native.frames import Lookup, YUVFormat

RGB_TYPES = [np.uint8, np.uint16, np.float16, np.float32]
SUBSAMPLINGS = [(1, 1), (1, 2), (2, 1), (2, 2)]
LAYOUTS = {
    "dense": lambda a: a,
    "rgba": lambda a: np.concatenate([a, a[..., :1]], axis=-1)[..., :3],
    "bgr": lambda a: a[..., ::-1].copy()[..., ::-1],
    "planar": lambda a: np.moveaxis(np.moveaxis(a, -1, 0).copy(), 0, -1),
    "flipped": lambda a: a[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "unaligned": lambda a: np.frombuffer(bytearray(b"\0" + a.tobytes()), a.dtype, offset=1).reshape(a.shape),
}
seeds = st.integers(0, 1000)


@pytest.fixture(scope="module", params=native.instruction_sets(), autouse=True)
def instruction_set(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUTBENCH_BACKEND", request.param)
        yield


def identity(size):
    return np.stack(np.meshgrid(*[np.linspace(0, 1, size)] * 3, indexing="ij")[::-1], axis=-1)


def grade(size=5, seed=0):
    return identity(size) + np.random.default_rng(seed).uniform(-0.1, 0.1, (size, size, size, 3))


def expected_rgb(stages, x, tetrahedral=False, strength=1.0):
    """In float64, as sums of weighted corners."""
    y = x
    for table, low, high in stages:
        size = len(table)
        position = np.clip((y - low) / np.subtract(high, low), 0, 1) * (size - 1)
        if table.ndim == 2:
            y = np.stack([np.interp(position[..., c], range(size), table[:, c]) for c in range(3)], axis=-1)
            continue
        cell = np.minimum(position.astype(int), size - 2)
        fraction, y = position - cell, 0
        for corner in np.ndindex(2, 2, 2):
            if tetrahedral:
                span = np.where(corner, fraction, 1).min(-1) - np.where(corner, 0, fraction).max(-1)
                weight = np.maximum(span, 0)
            else:
                weight = np.where(corner, fraction, 1 - fraction).prod(-1)
            r, g, b = np.moveaxis(cell + corner, -1, 0)
            y = y + weight[..., None] * table[b, g, r]
    return x + strength * (y - x)


def full_scale(dtype):
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    shape=st.sampled_from([(), (1,), (129,), (5, 77), (2, 3, 4, 5), (0, 7)]),
    dtype=st.sampled_from(RGB_TYPES),
    out_dtype=st.sampled_from(RGB_TYPES),
    out_layout=st.sampled_from(list(LAYOUTS)),
    shaper=st.sampled_from([0, 2, 33, 100, 4096]),
    size=st.sampled_from([2, 5, 17]),
    tetrahedral=st.booleans(),
    strength=st.sampled_from([1.0, 0.4]),
    seed=seeds,
)
def test_rgb(layout, shape, dtype, out_dtype, out_layout, shaper, size, tetrahedral, strength, seed):
    pixels = (np.random.default_rng(seed).random((*shape, 3)) * full_scale(dtype)).astype(dtype)
    stages = [Stage(grade(size, seed), (0, -0.1, 0.1), (1, 1.2, 0.9))]
    if shaper:
        stages.insert(0, Stage(np.linspace(0, 1, shaper)[:, None] ** [1.5, 1, 2], (-0.2, 0, 0), (1, 1, 2)))
    out = LAYOUTS[out_layout](np.zeros(pixels.shape, out_dtype))
    Lookup(stages, tetrahedral=tetrahedral, strength=strength).rgb(LAYOUTS[layout](pixels), out)

    scale = full_scale(out_dtype)
    expected = expected_rgb(stages, pixels.astype(float) / full_scale(dtype), tetrahedral, strength)
    if scale > 1:
        np.testing.assert_allclose(out, expected.clip(0, 1) * scale, atol=0.5 + 1e-6 * scale, rtol=0)
    else:
        np.testing.assert_allclose(out, expected, atol=1e-3 if out_dtype == np.float16 else 1e-5, rtol=0)


@pytest.mark.parametrize("tetrahedral", [False, True])
def test_ties_and_wild_values(tetrahedral):
    values = [0, 0.125, 0.25, 1, -5, 1e30, np.inf, -np.inf, np.nan]
    pixels = np.stack(np.meshgrid(values, values, values), axis=-1).astype(np.float32)
    stages = [Stage(grade())]
    expected = expected_rgb(stages, np.nan_to_num(pixels).clip(0, 1), tetrahedral)
    np.testing.assert_allclose(Lookup(stages, tetrahedral=tetrahedral).rgb(pixels), expected, atol=1e-6)
    assert np.isfinite(Lookup(stages, tetrahedral=tetrahedral, strength=0.5).rgb(pixels)).all()


@pytest.mark.parametrize("skipped", [0, 1, 7])
def test_large_float_output_at_any_alignment(skipped):
    """Such an output is written past the cache, which takes aligned addresses."""
    lookup, tile = Lookup([Stage(grade())]), np.random.default_rng(0).random((1031, 3), np.float32)
    pixels, out = np.tile(tile, (1031, 1, 1)), np.ones(3 * 1031**2 + skipped, np.float32)[skipped:]
    assert (lookup.rgb(pixels, out.reshape(pixels.shape), threads=3) == lookup.rgb(tile)).all()


def test_output_may_overlap_the_input():
    lookup, pixels = Lookup([Stage(grade())]), np.random.default_rng(0).random((700, 3), np.float32)
    expected = lookup.rgb(pixels)
    same = pixels.copy()
    np.testing.assert_array_equal(lookup.rgb(same, same), expected)
    np.testing.assert_array_equal(lookup.rgb(pixels[:-1], pixels[1:]), expected[:-1])


def yuv_format(bits=8, full_range=False, red=0.2126, blue=0.0722, siting="left"):
    luma = np.array([red, 1 - red - blue, blue])
    unit = np.stack([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    step = 2 ** (bits - 8)
    spans = [2**bits - 1] * 3 if full_range else [219 * step, 224 * step, 224 * step]
    offsets = [0 if full_range else 16 * step, 128 * step, 128 * step]
    matrix = np.linalg.inv(unit * np.array(spans)[:, None])
    return YUVFormat(np.column_stack([matrix, -matrix @ offsets]), bits, siting)


formats = st.builds(
    yuv_format,
    bits=st.sampled_from([8, 10, 12, 16]),
    full_range=st.booleans(),
    red=st.sampled_from([0.2126, 0.299]),
    siting=st.sampled_from(list(frames.SITINGS)),
)


def noise_planes(shape, subsampling, bits=8, seed=0):
    """With padded rows, as decoders give them."""
    chroma = [-(-size // step) for size, step in zip(shape, subsampling, strict=True)]
    rng, dtype = np.random.default_rng(seed), np.uint8 if bits == 8 else np.uint16
    return [rng.integers(2**bits, size=(h, w + 5), dtype=dtype)[:, :w] for h, w in (shape, chroma, chroma)]


def resampled(plane, source, shape, target, luma_shape):
    """A triangle filter as wide as the coarser grid's spacing, with the edges repeated; rounded."""
    for axis, pixels in enumerate(luma_shape):

        def positions(count, form, indices, axis=axis, pixels=pixels):
            return indices if count == pixels else 2 * indices + 0.5 * (not frames.SITINGS[form.siting][1 - axis])

        count, wanted = plane.shape[axis], shape[axis]
        indices = np.arange(-2, count + 2)
        distance = positions(wanted, target, np.arange(wanted))[:, None] - positions(count, source, indices)
        averages_a_pair = wanted < count and (distance % 1).any()
        weights = np.maximum(0, (1 if count == wanted == pixels or averages_a_pair else 2) - abs(distance))
        weights = weights / weights.sum(1, keepdims=True)
        plane = np.moveaxis(np.tensordot(weights, plane.take(indices, axis, mode="clip"), (1, axis)), 0, axis)
    return np.floor(plane + 0.5)


def assert_graded(out, planes, source, target, stages, tetrahedral=False, strength=1.0):
    for c, result in enumerate(out):
        codes = np.stack([resampled(plane, source, result.shape, target, out[0].shape) for plane in planes], axis=-1)
        rgb = codes @ source.to_rgb[:, :3].T + source.to_rgb[:, 3]
        rgb = expected_rgb(stages, rgb, tetrahedral, strength).clip(0, 1)
        expected = (rgb - target.to_rgb[:, 3]) @ np.linalg.inv(target.to_rgb[:, :3])[c]
        np.testing.assert_allclose(result, expected.clip(0, 2**target.bits - 1), atol=0.55, rtol=0)


@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
@given(
    shape=st.sampled_from([(1, 1), (2, 2), (3, 5), (1, 130), (8, 258), (7, 257)]),
    out_subsampling=st.sampled_from(SUBSAMPLINGS),
    source=formats,
    target=formats,
    seed=seeds,
)
def test_yuv(subsampling, shape, out_subsampling, source, target, seed):
    stages = [Stage(grade(seed=seed))]
    planes, out = noise_planes(shape, subsampling, source.bits, seed), noise_planes(shape, out_subsampling, target.bits)
    Lookup(stages).yuv(planes, out, source, target)
    assert_graded(out, planes, source, target, stages)


@given(
    subsampling=st.sampled_from(SUBSAMPLINGS),
    source=formats,
    target=formats.filter(lambda form: 8 < form.bits <= frames.FOLD_BITS),
    size=st.sampled_from([2, 5, 33]),
    shaped=st.booleans(),
    tetrahedral=st.booleans(),
    seed=seeds,
)
def test_a_cube_that_needs_no_clipping_is_folded(subsampling, source, target, size, shaped, tetrahedral, seed):
    shaper = Stage(np.linspace(0, 1, 9)[:, None] ** [1.5, 1, 2], (-0.2, 0, 0), (1, 1, 2))
    stages = [shaper] * shaped + [Stage(grade(size, seed).clip(0, 1))]
    planes, out = (noise_planes((5, 301), subsampling, form.bits, seed) for form in (source, target))
    lookup = Lookup(stages, tetrahedral=tetrahedral)
    lookup.yuv(planes, out, source, target)
    assert lookup._last_folded[1] is not None
    assert_graded(out, planes, source, target, stages, tetrahedral)


@pytest.mark.parametrize(("low", "high", "strength"), [(0, 1, 1.0), (0.1, 1, 1.0), (0, 2, 1.0), (0, 1, 0.5)])
def test_one_lookup_serves_changing_formats_with_any_domain_and_strength(low, high, strength):
    stages, planes = [Stage(grade().clip(0, 1), low, high)], noise_planes((4, 50), (2, 2), 10)
    lookup = Lookup(stages, strength=strength)
    for target in yuv_format(10), yuv_format(8), yuv_format(10, red=0.299), yuv_format(16):
        out = noise_planes((4, 50), (2, 2), target.bits)
        lookup.yuv(planes, out, yuv_format(10), target)
        assert_graded(out, planes, yuv_format(10), target, stages, strength=strength)


@pytest.mark.parametrize("bits", [8, 10])
def test_identity_keeps_every_sample_inside_the_gamut(bits):
    step = 2 ** (bits - 8)
    planes = [plane // 8 + 112 * step for plane in noise_planes((301, 403), (2, 2), bits)]
    out = noise_planes((301, 403), (2, 2), bits)
    Lookup([Stage(identity(33))]).yuv(planes, out, yuv_format(bits), threads=3)
    for before, after in zip(planes, out, strict=True):
        np.testing.assert_array_equal(after, before)


def test_a_ten_bit_ramp_has_no_bands():
    ramp = np.arange(64, 941, dtype=np.uint16)[None]
    grey = np.full((1, 439), 512, np.uint16)
    out = [ramp.copy(), grey.copy(), grey.copy()]
    Lookup([Stage(0.1 + 0.8 * identity(17))]).yuv([ramp, grey, grey], out, yuv_format(10))
    assert set(np.diff(out[0][0])) == {0, 1}
    assert (out[1] == 512).all() and (out[2] == 512).all()


def test_interleaved_chroma_in_place():
    planes, expected = noise_planes((9, 40), (2, 2)), noise_planes((9, 40), (2, 2))
    lookup = Lookup([Stage(grade())])
    lookup.yuv(planes, expected, yuv_format())
    nv12 = [planes[0], *np.moveaxis(np.stack(planes[1:], axis=-1), -1, 0)]
    lookup.yuv(nv12, nv12, yuv_format())
    for ours, theirs in zip(nv12, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.fixture
def bakes(monkeypatch):
    """Lowers the threshold for baking, and lists the bakes that happen."""
    seen, call = [], native.call
    monkeypatch.setattr(frames, "BAKE_AFTER", 100_000)
    monkeypatch.setattr(native, "call", lambda name, *a: (seen.extend([name] * ("bake" in name)), call(name, *a)))
    return seen


def test_baked_rgb_equals_direct_and_spares_a_single_photo(bakes):
    lookup = Lookup([Stage(grade())], strength=0.8)
    pixels = np.random.default_rng(0).integers(256, size=(401, 503, 3), dtype=np.uint8)
    pixels[0, :8] = 255 * np.array(list(np.ndindex(2, 2, 2)))
    direct = lookup.rgb(pixels, threads=3)
    assert not bakes
    for layout in LAYOUTS.values():
        frame = layout(pixels.copy())
        np.testing.assert_array_equal(lookup.rgb(frame, threads=3), direct)
        np.testing.assert_array_equal(lookup.rgb(frame, frame), direct)
    assert bakes == ["bake_rgb"]


def test_baked_yuv_equals_direct_and_follows_the_format(bakes):
    def graded(lookup, subsampling, form):
        planes, out = noise_planes((401, 503), subsampling), noise_planes((401, 503), subsampling)
        lookup.yuv(planes, out, form, threads=3)
        return np.concatenate([plane.ravel() for plane in out])

    kept = Lookup([Stage(grade())])
    for case in [*((s, yuv_format()) for s in [(2, 2), *SUBSAMPLINGS]), ((2, 2), yuv_format(full_range=True))]:
        np.testing.assert_array_equal(graded(kept, *case), graded(Lookup([Stage(grade())]), *case))
    assert bakes == ["bake_yuv"]


def test_knowing_what_follows_decides_whether_to_bake(bakes):
    lookup, planes = Lookup([Stage(grade())]), noise_planes((401, 503), (2, 2))
    for upcoming in (frames.BAKE_AFTER - 1, 0):
        lookup.yuv(planes, planes, yuv_format(), upcoming=upcoming)
    assert not bakes
    Lookup([Stage(grade())]).yuv(planes, planes, yuv_format(), upcoming=frames.BAKE_AFTER)
    assert bakes == ["bake_yuv"]


def test_bad_arguments_never_reach_the_kernels():
    lookup, pixels, planes = Lookup([Stage(grade())]), np.zeros((4, 3), np.uint8), noise_planes((8, 8), (2, 2))
    for message, attempt in {
        "a stage is": lambda: Lookup([Stage(np.zeros((2, 3, 3, 3)))]),
        "2 or more": lambda: Lookup([Stage(np.zeros((1, 3)))]),
        "must rise": lambda: Lookup([Stage(grade(), 1, 1)]),
        "not float64": lambda: lookup.rgb(pixels.astype(float)),
        r"are \(..., 3\)": lambda: lookup.rgb(pixels.T),
        "of shape": lambda: lookup.rgb(pixels, pixels[:2]),
        "writeable": lambda: lookup.rgb(pixels, np.broadcast_to(pixels, (4, 3))),
        "planes of uint16": lambda: lookup.yuv(planes, planes, yuv_format(10)),
        "whole or halved": lambda: lookup.yuv(noise_planes((8, 8), (1, 4)), planes, yuv_format()),
        "luma plane of": lambda: lookup.yuv(planes, noise_planes((8, 6), (2, 2)), yuv_format()),
        "siting": lambda: lookup.yuv(planes, planes, yuv_format(siting="right")),
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            attempt()
