"""`lutbench export`: write a checkpoint as compact weights or as ONNX."""

import argparse
import re
from pathlib import Path

from lutbench.cli.options import add_trust
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError
from lutbench.media import check_output


def main(args: list[str]) -> None:
    parser = Parser("lutbench export", description="Write a checkpoint as weights alone, or as ONNX.")
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", help="a file, or shipped weights such as wavelut/fast")
    add("output", metavar="OUTPUT", type=Path, help="a .safetensors or .onnx file")
    add("--size", type=size, default="1920x1080", metavar="WxH", help="ONNX's frame size (default: %(default)s)")
    add("--overwrite", action="store_true", help="replace an existing output")
    add_trust(parser)
    given = parser.parse_args(args)
    if given.output.suffix not in (".safetensors", ".onnx"):
        raise LutbenchError(f"{given.output}: the output must end in .safetensors or .onnx")
    check_output(given.output, given.overwrite, [given.checkpoint])

    from lutbench.models import read_checkpoint

    checkpoint = read_checkpoint(given.checkpoint)
    if given.output.suffix == ".safetensors":
        checkpoint.write_weights(given.output)
    else:
        from lutbench.models.onnx import export_onnx

        difference = export_onnx(checkpoint.network(given.trust), given.output, given.size)
        print(f"ONNX Runtime agrees with the network to {difference:.1e}")


def size(text: str) -> tuple[int, int]:
    """(height, width), from WIDTHxHEIGHT."""
    match = re.fullmatch(r"([1-9]\d{0,3})[xX]([1-9]\d{0,3})", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"must be like 1920x1080, with sides under 10000, not {text}")
    return int(match[2]), int(match[1])
