import io
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from lutbench import native, ops
from lutbench.ops import stored
from lutbench.ops.tables import Prediction

DEVICES = [*native.instruction_sets(), "cuda"]
SPECIAL = [0.0, 1.0, -0.0, -3.0, 7.0, 1e30, -1e30, float("inf"), float("-inf"), float("nan")]
LAYOUTS = {
    "contiguous": lambda x: x,
    "channels last": lambda x: x.movedim(1, -1).contiguous().movedim(-1, 1),
    "cropped": lambda x: torch.cat([x, x], dim=-1)[..., : x.shape[-1]] if x.dim() > 2 else x,
    "every other": lambda x: torch.stack([x, x], dim=-1)[..., 0],
    "reversed axes": lambda x: x.permute(*range(x.dim())[::-1]).contiguous().permute(*range(x.dim())[::-1]),
}


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    """Each build of the kernels in turn; the CPU's on three threads, so that work splits unevenly."""
    on_gpu = request.param == "cuda"
    if on_gpu and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUTBENCH_BACKEND", "" if on_gpu else request.param)
        name = "cuda" if on_gpu else "cpu"
        assert ops.backend(name) == request.param
        yield name
    torch.set_num_threads(threads)


def compiled(x, table, extrapolate=False):
    return ops.apply_curves(x, table) if table.dim() == 3 else ops.apply_lut(x, table, extrapolate=extrapolate)


def reference(x, table, extrapolate=False):
    if table.dim() == 3:
        return ops.apply_curves_torch(x, table)
    return ops.apply_lut_torch(x, table, extrapolate=extrapolate)


def operands(grid, pixels, batch=2, tables=2, seed=0, **where):
    """Coordinates that reach a little outside [0, 1], and a random table."""
    generator = torch.Generator().manual_seed(seed)
    x = torch.rand(batch, max(3, len(grid)), *pixels, generator=generator) * 1.1 - 0.05
    return x.to(**where), torch.rand(tables, 3, *grid, generator=generator).to(**where)


def with_gradients(function, x, table, extrapolate=False, wanted=(True, True), layout=lambda grad: grad):
    leaves = [t.detach().requires_grad_(flag) for t, flag in zip((x, table), wanted, strict=True)]
    y = function(*leaves, extrapolate)
    grad_y = torch.randn(y.shape, generator=torch.Generator().manual_seed(1)).to(y)
    y.backward(layout(grad_y))
    return y.detach(), *(leaf.grad for leaf in leaves if leaf.requires_grad)


def assert_agree(ours, theirs, tolerance=1e-5):
    """Within `tolerance` of each tensor's own scale."""
    for a, b in zip(ours, theirs, strict=True):
        scale = max(1, b.abs().max().item()) if b.numel() else 1
        torch.testing.assert_close(a, b, rtol=0, atol=tolerance * scale)


GRIDS = [(9,), (5, 5, 5), (3, 4, 4, 4)]
grids = st.one_of(
    st.tuples(st.sampled_from([2, 17, 32, 33, 34, 65, 257, 258, 1024])),
    st.sampled_from([2, 3, 8, 17]).map(lambda size: (size,) * 3),
    st.tuples(st.integers(2, 6), st.sampled_from([2, 5, 9])).map(lambda sizes: (*sizes, sizes[1], sizes[1])),
)


@pytest.mark.parametrize("grid", GRIDS[1:])
@pytest.mark.parametrize("extrapolate", [False, True])
def test_reference_matches_scipy(grid, extrapolate):
    x, lut = operands(grid, (200,), batch=1, tables=1, dtype=torch.float64)
    axes = [np.linspace(0, 1, size) for size in grid]
    scipy = RegularGridInterpolator(axes, lut[0].movedim(0, -1).numpy(), bounds_error=False, fill_value=None)
    points = (x if extrapolate else x.clamp(0, 1))[0].flip(0).T
    np.testing.assert_allclose(reference(x, lut, extrapolate)[0].T, scipy(points.numpy()), atol=1e-12)


def test_reference_curves_match_numpy():
    x, curves = operands((9,), (200,), batch=1, tables=1, dtype=torch.float64)
    expected = [np.interp(x[0, c], np.linspace(0, 1, 9), curves[0, c]) for c in range(3)]
    np.testing.assert_allclose(reference(x, curves)[0], expected, atol=1e-12)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    grid=grids,
    pixels=st.sampled_from([(), (1,), (127,), (3, 43), (16, 16), (2, 3, 50), (2, 3, 4, 5), (0, 4)]),
    batch=st.integers(0, 4),
    shared_table=st.booleans(),
    extrapolate=st.booleans(),
    wanted=st.sampled_from([(True, True), (True, False), (False, True)]),
    grad_layout=st.sampled_from(list(LAYOUTS)),
    seed=st.integers(0, 1000),
)
def test_kernels_match_the_reference(
    device, layout, grid, pixels, batch, shared_table, extrapolate, wanted, grad_layout, seed
):
    x, table = operands(grid, pixels, batch, 1 if shared_table else batch, seed, device=device)
    arguments = LAYOUTS[layout](x), table, extrapolate, wanted, LAYOUTS[grad_layout]
    assert_agree(with_gradients(compiled, *arguments), with_gradients(reference, *arguments))


@pytest.mark.parametrize("grid", [(40,), (17, 17, 17), (4, 9, 9, 9)])
@pytest.mark.parametrize("tables", [1, 2])
def test_work_split_among_threads_matches_the_reference(device, grid, tables):
    x, table = operands(grid, (181, 197), tables=tables, device=device)
    assert_agree(with_gradients(compiled, x, table), with_gradients(reference, x, table))


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("extrapolate", [False, True])
def test_gradcheck(device, grid, extrapolate):
    leaves = [t.requires_grad_() for t in operands(grid, (7,), dtype=torch.float64, device=device)]
    assert torch.autograd.gradcheck(compiled, (*leaves, extrapolate), fast_mode=True, nondet_tol=1e-12)


def test_cuda_runs_on_the_current_stream_with_64_bit_offsets():
    device = "cuda"
    if not torch.cuda.is_available() or torch.cuda.mem_get_info()[0] < 8e9:
        pytest.skip("needs a GPU with 8 GB free")
    table = operands((5, 5, 5), (), tables=1, device=device)[1]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.randint(256, (1, 3, 2**30 + 5), dtype=torch.uint8, device=device)
        assert torch.equal(compiled(x, table)[..., -1000:], compiled(x[..., -1000:].clone(), table))


def test_second_derivatives():
    leaves = [t.requires_grad_() for t in operands((3, 3, 3), (4,), dtype=torch.float64)]
    assert torch.autograd.gradgradcheck(compiled, leaves, fast_mode=True)


@pytest.mark.parametrize("grid", [*GRIDS, (33, 33, 33)])
@pytest.mark.parametrize("extrapolate", [False, True])
def test_wild_values_stay_finite_and_spare_other_pixels(device, grid, extrapolate):
    x, table = operands(grid, (300,), device=device)
    clean = compiled(x, table, extrapolate)
    picks = torch.randint(len(SPECIAL), x[..., :200].shape, generator=torch.Generator().manual_seed(0))
    x[..., :200] = torch.tensor(SPECIAL)[picks]
    results = with_gradients(compiled, x, table, extrapolate)
    assert all(result.isfinite().all() for result in results)
    assert torch.equal(results[0][..., 200:], clean[..., 200:])
    assert_agree(results, with_gradients(reference, x, table, extrapolate))


@pytest.mark.parametrize("grid", GRIDS)
def test_a_batch_equals_single_calls(device, grid):
    x, table = operands(grid, (9, 31), batch=3, tables=3, device=device)
    singles = [compiled(x[i : i + 1], table[i : i + 1]) for i in range(3)]
    assert torch.equal(compiled(x, table), torch.cat(singles))


@pytest.mark.parametrize("grid", [(33,), (33, 33, 33)])
def test_gradient_of_a_black_frame_keeps_its_small_terms(device, grid):
    table = torch.zeros(1, 3, *grid, device=device, requires_grad=True)
    compiled(torch.full((1, 3, 1000, 1000), 0.01, device=device), table).mean().backward()
    assert table.grad.sum().item() == pytest.approx(1, rel=1e-3)


def test_gradients_repeat_exactly_when_torch_asks(device):
    x, table = operands((5, 5, 5), (200, 200), tables=1, device=device)
    torch._C._set_deterministic_algorithms(True)
    try:
        first, second = (with_gradients(compiled, x, table) for _ in range(2))
    finally:
        torch._C._set_deterministic_algorithms(False)
    assert_agree(first, second, tolerance=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", ["contiguous", "channels last"])
def test_half_precision_is_float32_rounded_once(device, dtype, layout):
    every_value = torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype)
    x = LAYOUTS[layout](torch.stack([every_value, every_value.flip(0), every_value])[None].to(device))
    table = torch.linspace(0, 1.01, 2, device=device).expand(1, 3, 2, 2, 2)
    assert torch.equal(compiled(x, table, True), compiled(x.float(), table, True).to(dtype))
    x, table = operands((5, 5, 5), (300,), dtype=dtype, device=device)
    assert_agree(with_gradients(compiled, x, table), with_gradients(reference, x, table), tolerance=1e-2)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("layout", ["contiguous", "channels last"])
def test_uint8_frames(device, grid, layout):
    x, table = operands(grid, (20, 33), device=device)
    x, table = LAYOUTS[layout]((x.clamp(0, 1) * 255).byte()), table * 1.5 - 0.25
    exact = reference(x / 255, table).clamp(0, 1) * 255
    for function in compiled, reference:
        assert function(x, table).dtype == torch.uint8
        assert (function(x, table) - exact).abs().max() < 0.501


@pytest.mark.parametrize("function", [compiled, reference])
def test_autocast_computes_in_float32(function):
    x, table = operands((5, 5, 5), (50,), dtype=torch.bfloat16)
    with torch.autocast("cpu", torch.bfloat16):
        y = function(x, table)
    assert y.dtype == torch.float32
    assert torch.equal(y, function(x.float(), table.float()))


def test_channels_last_stays_channels_last():
    x, table = operands((3, 4, 4, 4), (6, 7))
    if native.available():
        assert compiled(LAYOUTS["channels last"](x), table).is_contiguous(memory_format=torch.channels_last)
    assert compiled(x, table).is_contiguous()


@pytest.mark.skipif(not native.available(), reason="needs the compiled kernels")
@pytest.mark.parametrize(("grid", "layout"), [((9,), "contiguous"), ((3, 4, 4, 4), "channels last")])
def test_opcheck(grid, layout):
    x, table = operands(grid, (5, 6))
    arguments = LAYOUTS[layout](x).requires_grad_(), table.requires_grad_(), False
    torch.library.opcheck(torch.ops.lutbench.lookup.default, arguments)


def test_compiles_as_one_graph():
    x, table = operands((3, 4, 4, 4), (5, 6))
    graph = torch.compile(compiled, backend="aot_eager", fullgraph=True)
    assert_agree(with_gradients(graph, x, table, True), with_gradients(compiled, x, table, True), tolerance=0)


@pytest.mark.parametrize(
    ("x", "lut", "message"),
    [
        ((2, 3, 4), (3, 5, 5, 5), "a LUT is"),
        ((2, 3, 4), (1, 3, 4, 5, 5), "a LUT is"),
        ((2, 3, 4), (1, 4, 5, 5, 5), "3 channels"),
        ((2, 3, 4), (1, 3, 1, 1, 1), "2 or more points"),
        ((2, 4, 4), (1, 3, 5, 5, 5), r"takes \(B, 3, ...\)"),
        ((2, 3, 4), (1, 3, 2, 5, 5, 5), r"takes \(B, 4, ...\)"),
        ((2, 3, 4), (3, 3, 5, 5, 5), "3 tables for 2 samples"),
    ],
)
@pytest.mark.parametrize("function", [ops.apply_lut, ops.apply_lut_torch])
def test_wrong_shapes_are_named(function, x, lut, message):
    with pytest.raises(ValueError, match=message):
        function(torch.zeros(x), torch.zeros(lut))


def test_wrong_types_are_refused():
    x, table = operands((5, 5, 5), (4,))
    with pytest.raises(TypeError, match="int64"):
        ops.apply_lut(x.long(), table)
    with pytest.raises(ValueError, match="float32 tables"):
        torch.ops.lutbench.lookup(x, table.half(), False)


def test_reference_exports_to_onnx():
    onnxruntime = pytest.importorskip("onnxruntime")

    class Graded(torch.nn.Module):
        def forward(self, x, curves, lut):
            return ops.apply_lut_torch(ops.apply_curves_torch(x, curves), lut)

    x, lut = operands((5, 5, 5), (6, 7), tables=1)
    inputs = {"x": x, "curves": operands((9,), ())[1], "lut": lut}
    model = io.BytesIO(torch.onnx.export(Graded().eval(), kwargs=inputs).model_proto.SerializeToString())
    (y,) = onnxruntime.InferenceSession(model.read()).run(None, {k: v.numpy() for k, v in inputs.items()})
    assert_agree([torch.from_numpy(y)], [ops.apply_lut(ops.apply_curves(x, inputs["curves"]), lut)])


def test_a_lookup_does_not_import_the_compiler():
    script = (
        "import sys, torch, lutbench.ops as ops;"
        "ops.apply_lut(torch.rand(1, 3, 4), torch.rand(1, 3, 2, 2, 2));"
        "sys.exit('torch._dynamo' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@given(size=st.tuples(st.integers(1, 2), st.integers(1, 9), st.integers(1, 300)), points=st.sampled_from([9, 256]))
def test_stored_frames_go_through_curves_and_then_a_lut(device, dtype, size, points):
    if device == "cuda":
        pytest.skip("these kernels are the CPU's")
    peak = np.iinfo(dtype).max
    frames = np.random.default_rng(0).integers(peak, size=(*size[:2], size[2] + 2, 3), dtype=dtype)[:, :, 1:-1]
    x, lut = operands((3, 4, 4, 4), size, batch=1, tables=1)
    prior, curves, lut = x[:, 3:], operands((points,), (), tables=1)[1], 2 * lut - 0.5
    source = stored.as_pixels(frames)
    expected = reference(torch.cat([reference(source.float() / peak, curves), prior], 1), lut).clamp(0, 1)
    floats = torch.empty(source.shape)
    stored.look_up(source, floats, Prediction(lut, curves, prior=prior), torch.tensor([[0.0, 0, 1, 1]]))
    assert_agree([floats], [expected], tolerance=1e-3)
    stored.convert(floats, source)
    assert (source.float() - floats * peak).abs().max() < 0.51
