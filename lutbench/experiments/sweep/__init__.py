"""Sweeps: `definition` reads the file, `planning` checks its runs, and `progress` has `local` or `slurm` do them."""
