"""`lutbench fetch`: download weights and metric parameters for offline use."""

import logging
from pathlib import Path

from lutbench.assets import ASSETS, FOLDER_VARIABLE, readable_size
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError, unknown

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser(prog="lutbench fetch", description="Download files ahead of time.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(ASSETS)} (default: all)")
    parser.add_argument("--to", type=Path, metavar="FOLDER", help=f"also fill a folder for {FOLDER_VARIABLE}")
    parser.add_argument("--list", action="store_true", help="show sizes, sources and what is here; no download")
    options = parser.parse_args(args)
    for name in options.names:
        if name not in ASSETS:
            raise unknown("asset", name, ASSETS)
    wanted = {name: ASSETS[name] for name in options.names or ASSETS}

    failed = []
    for name, asset in wanted.items():
        try:
            if options.list:
                print(f"{name:<14}{readable_size(asset.size):>7}  {asset.find() or f'to fetch: {asset.source}'}")
            else:
                print(f"{name:<14}{asset.copy_to(options.to) if options.to else asset.path()}")
        except LutbenchError as error:
            log.error("%s: %s", name, error)
            failed.append(name)
    if failed:
        raise LutbenchError(f"{len(failed)} of {len(wanted)} files are missing: {', '.join(failed)}")
