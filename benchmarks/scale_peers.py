"""What people run instead of facegraph, each written the way its manual suggests."""

from time import perf_counter

import faiss
import numpy as np

from scale_data import K

_TRAINING_FACES_A_CELL = 40


def faiss_search(crowd, factory, recall=0.99):
    """Search with the faiss index that `factory` names."""
    return _search(crowd, factory, float(recall))[0]


def faiss_infomap(crowd, factory):
    """Search, and run Infomap on the edges over the threshold."""
    import infomap  # only after faiss, or the process crashes

    figures, neighbours, similarities = _search(crowd, factory, 0.99)
    faces = range(len(neighbours))
    used = (similarities >= crowd.threshold) & (neighbours != np.array(faces)[:, None])
    network = infomap.Infomap(two_level=True, seed=1)
    network.add_nodes(faces)
    network.add_links(np.column_stack([used.nonzero()[0], neighbours[used], similarities[used]]))
    modules = network.run().modules()
    return figures | {"labels": np.array([modules[face] for face in faces])}


def _search(crowd, factory, recall):
    vectors = np.array(crowd.vectors())
    started = perf_counter()
    # PCA centres the vectors, which keeps their distances but not their products.
    by_distance = factory.startswith("PCA")
    index = faiss.index_factory(
        vectors.shape[1], factory, faiss.METRIC_L2 if by_distance else faiss.METRIC_INNER_PRODUCT
    )
    if not index.is_trained:
        index.train(vectors[: _TRAINING_FACES_A_CELL * faiss.extract_index_ivf(index).nlist])  # they are shuffled
    index.add(vectors)

    built = perf_counter()
    setting = "" if factory == "Flat" else _least_effort(crowd, index, vectors, recall)
    untimed = perf_counter() - built

    similarities, neighbours = index.search(vectors, K + 1)
    similarities = 1 - similarities / 2 if by_distance else similarities
    figures = {
        "search_seconds": perf_counter() - started - untimed,
        "lists": neighbours[crowd.truth()["faces"]],
        "untimed": untimed,
        "setting": f"{factory} {setting}".strip(),
    }
    return figures, neighbours, similarities


def _least_effort(crowd, index, vectors, recall):
    """Give the peer, for free, the cheapest setting that reaches the recall on the sample that it is scored on."""
    knob = "efSearch" if isinstance(index, faiss.IndexHNSW) else "nprobe"
    queries = vectors[crowd.truth()["faces"]]
    for effort in np.unique(np.geomspace(2, 1024, 37).round().astype(int)).tolist():
        faiss.ParameterSpace().set_index_parameter(index, knob, effort)
        if crowd.recalls(index.search(queries, K + 1)[1])["recall"] >= recall:
            break
    return f"{knob}={effort}"


def dlib_whispers(crowd):
    import dlib

    faces = [dlib.vector(face.tolist()) for face in crowd.vectors()]
    return {"labels": np.array(dlib.chinese_whispers_clustering(faces, _distance(crowd)))}


def dbscan(crowd):
    from sklearn.cluster import DBSCAN

    return {"labels": DBSCAN(_distance(crowd), min_samples=2, n_jobs=-1).fit_predict(crowd.vectors())}


def hdbscan(crowd):
    from sklearn.cluster import HDBSCAN

    return {"labels": HDBSCAN(min_cluster_size=2, n_jobs=-1, copy=True).fit_predict(crowd.vectors())}


def _distance(crowd):
    return (2 - 2 * crowd.threshold) ** 0.5
