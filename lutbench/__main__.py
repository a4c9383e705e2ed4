"""`python -m lutbench`, the same as the `lutbench` command."""

import sys

from lutbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
