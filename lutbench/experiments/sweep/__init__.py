"""Sweeps: `definition` reads the file, `planning` checks its runs, `local` and `slurm` carry them out."""
