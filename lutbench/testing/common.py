"""The checks that apply to every kind of plugin."""

import contextlib
import copy
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import safetensors.torch
import torch
from torch import Tensor, nn

from lutbench import registry, spec
from lutbench.errors import LutbenchError
from lutbench.registry import P

M = TypeVar("M", bound=nn.Module)

Run = Callable[..., dict[str, Tensor]]
"""Takes a module and its input tensors, checks what is particular to its kind, and names the results."""


class ContractError(AssertionError):
    """A plugin breaks a rule of its kind. The message says which."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ContractError(fault)


def require_shape(what: str, value: object, *shapes: Sequence[int | None]) -> None:
    """`value` must be a floating-point tensor of one of these shapes, in which None is any length."""
    if not (isinstance(value, Tensor) and value.is_floating_point()):
        raise ContractError(f"{what} must be a floating-point tensor, not {getattr(value, 'dtype', type(value))}")
    for shape in shapes:
        pairs = zip(shape, value.shape, strict=False)
        if len(shape) == value.ndim and all(wanted in (None, found) for wanted, found in pairs):
            return
    wanted = " or ".join(dict.fromkeys(str(tuple(shape)).replace("None", "any") for shape in shapes))
    raise ContractError(f"{what} must have shape {wanted}, not {tuple(value.shape)}")


def require_close(ours: Tensor, theirs: Tensor, fault: str) -> None:
    """Equal up to the order in which float32 numbers were added."""
    require(ours.shape == theirs.shape, f"{fault} (shape {tuple(ours.shape)} against {tuple(theirs.shape)})")
    gap = float((ours - theirs).detach().abs().max())
    require(gap <= 1e-5 + 1e-3 * float(theirs.detach().abs().max()), f"{fault} (by {gap:.3g})")


@contextlib.contextmanager
def checking(plugin: object, kind: str) -> Iterator[None]:
    """Seed torch for the block alone, and put the plugin's name on any fault found in it."""
    name = type(plugin).__name__
    if isinstance(plugin, type):
        raise ContractError(f"pass an instance of {plugin.__name__}, not the class")
    reason = registry.unfit(type(plugin), registry.base_class(kind))
    require(reason is None, f"{name}: {reason}")
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        try:
            yield
        except ContractError as error:
            raise ContractError(f"{name}: {error}").with_traceback(error.__traceback__) from error.__cause__


@contextlib.contextmanager
def trying(case: str) -> Iterator[None]:
    """Say in which case a fault or a crash came."""
    try:
        yield
    except ContractError as error:
        raise ContractError(f"{case}, {error}") from error.__cause__
    except Exception as error:
        raise ContractError(f"{case}, it raised {type(error).__name__}: {error}") from error


def disturbed(module: M) -> M:
    """A copy with noise on its weights. Many start at zero, which would hide faults behind them."""
    module = copy.deepcopy(module).cpu()
    with torch.no_grad():
        for parameter in module.parameters():
            if parameter.requires_grad:
                parameter.add_(torch.randn_like(parameter), alpha=0.01)
    return module


def rebuilt(plugin: P) -> P:
    """The plugin after its arguments have been through a config and its weights through a checkpoint."""
    try:
        described = json.loads(json.dumps(spec.describe(plugin)))
        twin = spec.build(described, registry.base_class(plugin.kind))
    except (TypeError, LutbenchError) as error:
        raise ContractError(f"it cannot be rebuilt from a config of plain data: {error}") from error
    require(json.loads(json.dumps(spec.describe(twin))) == described, "its config changes when it is rebuilt")
    if isinstance(plugin, nn.Module) and isinstance(twin, nn.Module):
        with trying("when its weights are saved and loaded"):
            state = {key: value.contiguous().clone() for key, value in plugin.state_dict().items()}
            twin.load_state_dict(safetensors.torch.load(safetensors.torch.save(state)))
    return cast(P, twin)


def check_gradients(module: nn.Module, results: Sequence[Tensor], inputs: Sequence[Tensor] = ()) -> list[Tensor]:
    """Every parameter must get a finite gradient. Returns those of the parameters and `inputs` that got one."""
    wanted = {f"parameter {name}": value for name, value in module.named_parameters() if value.requires_grad}
    sources = wanted | {f"input {index + 1}": value for index, value in enumerate(inputs)}
    total: Any = sum((value * torch.rand_like(value)).sum() for value in results if value.requires_grad)
    gradients: Sequence[Tensor | None] = [None] * len(sources)
    if sources and isinstance(total, Tensor):
        gradients = torch.autograd.grad(total, list(sources.values()), allow_unused=True)
    for name, gradient in zip(sources, gradients, strict=True):
        require(gradient is not None or name not in wanted, f"{name} gets no gradient")
        require(gradient is None or gradient.isfinite().all(), f"the gradient of {name} is not finite")
    return [gradient for gradient in gradients if gradient is not None]


def check_module(module: Any, run: Run, cases: Mapping[str, Sequence[Tensor]], learnt_inputs: int = 0) -> None:
    """What holds for every part of a network. The first case is a batch of ordinary clips.

    Results whose first axis is not the batch must have "shared" in their name. The first `learnt_inputs`
    inputs come from trainable parts, so gradients must pass on to them.
    """
    first = next(iter(cases.values()))
    for case, inputs in cases.items():
        with trying(f"on {case}"):
            gradients = _train_once(module, run, inputs, learnt_inputs)
            if inputs is first and (gradients or learnt_inputs):
                require(any(gradient.any() for gradient in gradients), "all of its gradients are zero")
    with trying("in mixed precision"):
        _train_once(module, run, first, learnt_inputs, mixed=True)

    module.eval()
    twin = rebuilt(module).eval()
    with torch.no_grad(), trying("in evaluation"):
        results = run(module, *first)
        again, restored = run(module, *first), run(twin, *first)
        alone = run(module, *(value[-1:] for value in first))
        for name, value in results.items():
            require_close(again[name], value, f"{name} differs between two calls")
            require_close(restored[name], value, f"{name} differs after a checkpoint round trip")
            last = value if "shared" in name else value[-1:]
            require_close(alone[name], last, f"{name} depends on the other clips in the batch")


def _train_once(
    module: nn.Module, run: Run, inputs: Sequence[Tensor], learnt_inputs: int, mixed: bool = False
) -> list[Tensor]:
    copies = [value.clone() for value in inputs]
    leaves = [value.requires_grad_() for value in copies[:learnt_inputs]]
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        results = run(module.train(), *copies)
    require(all(map(torch.equal, copies, inputs)), "it changes its input in place")
    for name, value in results.items():
        require(value.isfinite().all(), f"{name} is not finite")
    if leaves:
        require(any(value.requires_grad for value in results.values()), "no gradient passes through it")
    return check_gradients(module, list(results.values()), leaves)
