"""Learning from positive and unlabeled data, also when the labels are biased."""
