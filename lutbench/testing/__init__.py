"""Contract checks for plugin authors' own tests. Each takes a plugin and raises `ContractError` at a fault.

The checks work on a copy, on the CPU, with seeded inputs. They need no test framework.
"""

from lutbench.testing.common import ContractError
from lutbench.testing.data import check_dataset, check_metric
from lutbench.testing.parts import (
    check_denoiser,
    check_fusion,
    check_generator,
    check_interpolator,
    check_prior,
)
from lutbench.testing.samples import sample_clips, sample_record, write_pairs
from lutbench.testing.training import check_loss, check_model, check_tuner

__all__ = [
    "ContractError",
    "check_dataset",
    "check_denoiser",
    "check_fusion",
    "check_generator",
    "check_interpolator",
    "check_loss",
    "check_metric",
    "check_model",
    "check_prior",
    "check_tuner",
    "sample_clips",
    "sample_record",
    "write_pairs",
]
