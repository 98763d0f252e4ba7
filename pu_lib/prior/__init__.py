"""Scores, partitions and estimators of the class prior."""
