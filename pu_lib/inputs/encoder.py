"""A table of any types becomes a finite matrix, whose features can be put back into words."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pu_lib.inputs.advice import advise, listing
from pu_lib.inputs.checks import check_magnitudes, check_size
from pu_lib.inputs.columns import EPOCH, Column, read_column


def make_scaler(Z: Any) -> StandardScaler:
    """Return an unfitted scaler that gives each column of ``Z`` unit variance.

    Parameters
    ----------
    Z : ndarray or sparse matrix
        The features. Sparse ones are not centred, so they stay sparse.

    Returns
    -------
    StandardScaler
        The scaler.
    """
    return StandardScaler(with_mean=not sparse.issparse(Z))


def as_table(X: Any) -> Any:
    """Return a DataFrame, or else a float array or CSR matrix, within the limits on size."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, list | tuple) or getattr(getattr(X, "dtype", None), "kind", "") in set("OU"):
        cells = np.asarray(X)
        if cells.ndim == 2 and cells.dtype.kind in "OU":
            X = pd.DataFrame(np.asarray(X, dtype=object)).infer_objects()
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"The table has no {'columns' if len(X) else 'rows'}.")
        if not all(isinstance(t, pd.SparseDtype) and t.fill_value == 0 for t in X.dtypes):
            check_size(*X.shape)
            return X.rename(columns=str) if "mixed" in X.columns.inferred_type else X
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape, is_sparse=sparse.issparse(X) or isinstance(X, pd.DataFrame))
    return check_array(
        X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False, input_name="X"
    )


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a table into finite, unscaled numbers, as every estimator here does.

    Numbers stay as they are, dates become days, and a category becomes one feature for each of
    its 40 most common values. A missing value is filled in with the column's mean (zero for
    categories and sparse input), and a further feature flags it. IDs and free text are left out,
    with a warning. Sparse input stays sparse. In new rows, a gap in a dense column that had none
    gets the mean, and no flag.

    Attributes
    ----------
    left_out_ : list of str
        The columns that were taken for IDs or free text.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if the table had any.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to read each column of ``X``. The marks ``y`` are not used."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn how to read each column of ``X``, and return the features."""
        X = validate_data(self, as_table(X), skip_check_array=True)
        self._columns: list[Column] | None = None
        self._sources = np.arange(X.shape[1])
        self.left_out_: list[str] = []
        if isinstance(X, pd.DataFrame):
            self._read_columns(X)
        Z = self._numbers(X)
        if sparse.issparse(Z):
            gaps = np.unique(Z.indices[np.isnan(Z.data)])
            self._fill = np.zeros(Z.shape[1])
        else:
            self._fill = Z.mean(axis=0)
            gaps = np.flatnonzero(np.isnan(self._fill))
            for gap in gaps.tolist():
                known = Z[~np.isnan(Z[:, gap]), gap]
                is_level = self._column(gap).kind == "category"
                self._fill[gap] = 0 if is_level or not len(known) else known.mean()
        # All levels of a category are missing together, so one flag serves them.
        self._flagged = gaps[np.unique(self._sources[gaps], return_index=True)[1]]
        return self._filled(Z)

    def transform(self, X: Any) -> Any:
        """Return the features of ``X``, as a float array or a CSR matrix."""
        check_is_fitted(self)
        X = validate_data(self, as_table(X), skip_check_array=True, reset=False)
        return self._filled(self._numbers(X))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return a name for each feature, such as ``age`` or ``job is admin``."""
        check_is_fitted(self)
        features = range(len(self._sources) + len(self._flagged))
        names = [(self._column(j).name, self._level(j)) for j in features]
        return np.array([n if level is None else f"{n} is {level}" for n, level in names], object)

    def describe(self, column: int, threshold: float, above: bool) -> str:
        """Put one side of a split into the user's own terms.

        Parameters
        ----------
        column : int
            The position of a feature.
        threshold : float
            Where the unscaled feature is split.
        above : bool
            Whether to describe the rows above the threshold, or the others.

        Returns
        -------
        str
            A condition, such as ``"age > 40"`` or ``"job is not admin"``.
        """
        source = self._column(column)
        if (level := self._level(column)) is not None:
            return f"{source.name} is {'' if above else 'not '}{level}"
        if source.kind == "flag":
            return f"{source.name} is {'true' if above else 'false'}"
        if source.kind == "date":
            day = (EPOCH + pd.Timedelta(seconds=round(threshold * 86_400))).date()
            return f"{source.name} {'after' if above else 'up to'} {day}"
        digits = max(4, len(f"{abs(threshold):.0f}") + 1)
        unit = " days" if source.kind == "duration" else ""
        return f"{source.name} {'>' if above else '<='} {threshold:.{digits}g}{unit}"

    def source_name(self, column: int) -> str:
        """Return the name of the user's column from which a feature was made."""
        return self._column(column).name

    def _read_columns(self, X: pd.DataFrame) -> None:
        self._columns = [
            read_column(name if isinstance(name, str) else f"x{name}", values)
            for name, values in X.items()
        ]
        self._sources = np.repeat(self._sources, [column.width for column in self._columns])
        self.left_out_ = [column.name for column in self._columns if not column.width]
        why = f"IDs or free text, with a new value in most rows: {listing(self.left_out_)}."
        if not len(self._sources):
            raise ValueError(f"No column is left to learn from. All are {why}")
        if self.left_out_:
            advise(f"Left out as {why}")

    def _numbers(self, X: Any) -> Any:
        if self._columns is None:
            Z = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        else:
            check_size(X.shape[0], len(self._sources))
            table = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, copy=False)
            Z = np.empty((len(table), len(self._sources)))
            start = 0
            for column, (_, values) in zip(self._columns, table.items(), strict=True):
                if column.width:
                    Z[:, start : start + column.width] = column.encode(values)
                start += column.width
        if sparse.issparse(Z) and Z.indices.dtype != np.int32 and Z.nnz < 2**31:
            # scikit-learn's trees and solvers take 32-bit indices only.
            Z = type(Z)((Z.data, Z.indices.astype("i4"), Z.indptr.astype("i4")), shape=Z.shape)
        check_magnitudes(Z, self.source_name)
        return Z

    def _filled(self, Z: Any) -> Any:
        if not len(self._flagged) and not np.isnan(Z.sum()):
            return Z
        if sparse.issparse(Z):
            Z, flags = Z.copy(), Z[:, self._flagged]
            flags.data = np.isnan(flags.data).astype(float)
            Z.data = np.where(np.isnan(Z.data), self._fill[Z.indices], Z.data)
            return sparse.hstack([Z, flags], format="csr")
        missing = np.isnan(Z)
        filled = np.hstack([Z, missing[:, self._flagged]])
        np.copyto(filled[:, : Z.shape[1]], self._fill, where=missing)
        return filled

    def _column(self, feature: int) -> Column:
        n_values = len(self._sources)
        source = self._sources[feature if feature < n_values else self._flagged[feature - n_values]]
        return self._columns[source] if self._columns else Column(f"x{source}", "number")

    def _level(self, feature: int) -> str | None:
        if feature >= len(self._sources):
            return "missing"
        levels = self._column(feature).levels
        first = np.searchsorted(self._sources, self._sources[feature])
        return levels[feature - first] if levels else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
