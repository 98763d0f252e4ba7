"""The twelve UCI data sets of the prior study, and the USPS digits.

Ten tables and the digits come with the package. ``"bank"`` and ``"gas"`` are downloaded when first
asked for, unless the environment variable ``PU_LIB_DATA`` names a folder that holds them.
"""

from pu_lib.datasets.download import DataUnavailableError
from pu_lib.datasets.uci import BUNDLED_NAMES, DATASET_NAMES, Dataset, load_dataset, load_table
from pu_lib.datasets.usps import load_usps

__all__ = [
    "BUNDLED_NAMES",
    "DATASET_NAMES",
    "DataUnavailableError",
    "Dataset",
    "load_dataset",
    "load_table",
    "load_usps",
]
