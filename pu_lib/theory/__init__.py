"""Exact quantities of both papers: mixtures, losses, risks and bounds."""

from pu_lib.theory.bounds import complexity_term, confidence_term, rate_ratio, split_error
from pu_lib.theory.distributions import equal_mass_cells, gaussian, ideal_score, push_forward
from pu_lib.theory.losses import double_hinge_loss, hinge_loss, ramp_loss, zero_one_loss
from pu_lib.theory.mixtures import (
    CellwiseDecomposition,
    Decomposition,
    cellwise_decomposition,
    irreducible_decomposition,
    largest_proportion,
    remainder,
    valid_proportions,
)
from pu_lib.theory.risks import (
    effective_prior,
    excess_risk,
    pu_costs,
    pu_risk,
    pu_risk_terms,
    superfluous_penalty,
    true_risk,
)
from pu_lib.theory.toy import Line, ToyProblem

__all__ = [
    "CellwiseDecomposition",
    "Decomposition",
    "Line",
    "ToyProblem",
    "cellwise_decomposition",
    "complexity_term",
    "confidence_term",
    "double_hinge_loss",
    "effective_prior",
    "equal_mass_cells",
    "excess_risk",
    "gaussian",
    "hinge_loss",
    "ideal_score",
    "irreducible_decomposition",
    "largest_proportion",
    "pu_costs",
    "pu_risk",
    "pu_risk_terms",
    "push_forward",
    "ramp_loss",
    "rate_ratio",
    "remainder",
    "split_error",
    "superfluous_penalty",
    "true_risk",
    "valid_proportions",
    "zero_one_loss",
]
