"""`cluster` as a scikit-learn estimator. A pickled one names this module, so it must not move."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from facegraph.limits import MIN_DIMENSION
from facegraph.services.offline_api import cluster


class FaceClusterer(ClusterMixin, BaseEstimator):
    """Groups face embeddings by person. Its parameters are those of `facegraph.cluster`.

    `settings` holds the method's own. Fitting sets `labels_`, and `result_` with the scores and the record.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        threshold: float | None = None,
        k: int | None = None,
        model: str | None = None,
        index: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.threshold, self.k = method, threshold, k
        self.model, self.index, self.settings = model, index, settings

    def fit(
        self, X: ArrayLike, y: object = None, *, media: Iterable[object] | None = None, neighbours: object = None
    ) -> Self:
        vectors = validate_data(self, X, dtype=[np.float32, np.float64], ensure_min_features=MIN_DIMENSION)
        options = self.get_params()
        settings = options.pop("settings") or {}
        self.result_ = cluster(vectors, **options, media=media, neighbours=neighbours, **settings)
        self.labels_ = self.result_.labels
        return self
