"""`lutbench plugins`: list the installed plugins, or show one's arguments."""

import inspect
import logging
import textwrap

from lutbench import registry
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError, unknown
from lutbench.spec.building import type_name
from lutbench.spec.classes import parameters
from lutbench.spec.configs import named_configs

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser("lutbench plugins", description="List the plugins, or show one's arguments.")
    parser.add_argument("name", nargs="?", metavar="NAME", help="a plugin, a kind such as losses, or configs")
    name = parser.parse_args(args).name
    if name is None or name in registry.KINDS:
        for kind in [name] if name else registry.KINDS:
            _list(kind)
        for entry in registry.strays():
            error = unknown(
                "entry-point group", entry.entry_point.group, (f"lutbench.{kind}" for kind in registry.KINDS)
            )
            log.warning("plugin '%s' from package %s is not used: %s", entry.name, entry.package, error)
        return
    if name == "configs":
        print("\n".join(named_configs()))
        return
    everything = [entry for kind in registry.KINDS for entry in registry.entries(kind)]
    kinds = dict.fromkeys(entry.kind for entry in everything if entry.name == name)
    if not kinds:
        raise unknown("plugin", name, (entry.name for entry in everything))
    for kind in kinds:
        _show(registry.find(kind, name))


def _list(kind: str) -> None:
    print(kind)
    entries = registry.entries(kind)
    for entry in entries:
        try:
            cls = entry.load(registry.base_class(kind))
            parameters(cls)
            summary = _summary(cls)
        except LutbenchError as error:
            summary = f"BROKEN: {error}"
        if rivals := [other.package for other in entries if other.name == entry.name and other != entry]:
            summary = f"DUPLICATE NAME, also in {', '.join(rivals)}. {summary}"
        print(f"  {entry.name:<22} {entry.package:<18} {summary}")


def _show(entry: registry.Entry) -> None:
    from docstring_parser import parse

    cls = entry.load(registry.base_class(entry.kind))
    print(f"{entry.name}: {registry.singular(entry.kind)} from {entry.package} {entry.version}\n\n{_summary(cls)}")
    owners = [owner for owner in cls.__mro__ if issubclass(owner, registry.Plugin)]
    if details := parse(cls.__doc__ or "").long_description:
        print(f"\n{details}")
    helps = {
        argument.arg_name: argument.description or ""
        for owner in reversed(owners)
        for text in (owner.__doc__, getattr(vars(owner).get("__init__"), "__doc__", None))
        for argument in parse(text or "").params
    }
    print("\narguments:" if parameters(cls) else "\nIt takes no arguments.")
    for name, parameter in parameters(cls).items():
        default = " (required)" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        print(f"  {name}: {type_name(parameter.annotation)}{default}")
        if helps.get(name):
            print(textwrap.fill(helps[name], 100, initial_indent=" " * 6, subsequent_indent=" " * 6))


def _summary(cls: type) -> str:
    return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
