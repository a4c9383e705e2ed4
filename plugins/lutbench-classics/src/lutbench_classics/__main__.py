"""Convert the authors' checkpoint of the 3D LUT, AdaInt, SepLUT or CLUT into weights that lutbench reads."""

import argparse
import sys
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.media import check_output


def main(args: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m lutbench_classics", description=__doc__)
    parser.add_argument("source", metavar="CHECKPOINT", type=Path, help="a .pth file, or the folder that holds it")
    parser.add_argument("output", metavar="OUTPUT", type=Path, help="a .safetensors file")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
    given = parser.parse_args(args)
    try:
        if given.output.suffix != ".safetensors":
            raise LutbenchError(f"{given.output}: the output must end in .safetensors")
        check_output(given.output, given.overwrite, [given.source])

        from lutbench_classics.published import import_weights

        print(f"Wrote {import_weights(given.source, given.output)} to {given.output}")
    except (LutbenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
