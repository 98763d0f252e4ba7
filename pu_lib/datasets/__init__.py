"""The twelve UCI data sets of the prior study, the USPS digits, a survey, and screened papers.

All come with the package but ``"bank"``, ``"gas"`` and the papers. Those are downloaded when first
asked for, unless the environment variable ``PU_LIB_DATA`` names a folder that holds them. The file
``NOTICE.md``, installed in this folder, gives the source, donor and terms of each.
"""

from pu_lib.datasets.download import DataUnavailableError
from pu_lib.datasets.own import make_dataset
from pu_lib.datasets.packaged import load_nhanes, load_usps
from pu_lib.datasets.screening import SCREENING_NAMES, load_screening, make_screening
from pu_lib.datasets.uci import (
    BUNDLED_NAMES,
    CURRENT_NAMES,
    DATASET_NAMES,
    Dataset,
    load_dataset,
    load_table,
)

__all__ = [
    "BUNDLED_NAMES",
    "CURRENT_NAMES",
    "DATASET_NAMES",
    "SCREENING_NAMES",
    "DataUnavailableError",
    "Dataset",
    "load_dataset",
    "load_nhanes",
    "load_screening",
    "load_table",
    "load_usps",
    "make_dataset",
    "make_screening",
]
