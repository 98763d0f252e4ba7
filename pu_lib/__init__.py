"""Learning from positive and unlabeled data, also when the labels are biased."""

from pu_lib.classify import PUClassifier

__all__ = ["PUClassifier"]
