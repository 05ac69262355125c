"""Cuts the step from one partition to another into groups that can be planned and written apart.

A group is closed: it holds every face of its old identities and of its new clusters. So whichever groups have been
written, the collection is a valid partition, and each identity is wholly old or wholly new.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Numbers = NDArray[np.integer]


def changing_groups(labels: Numbers, identity: Numbers, tied: Numbers, ties: Numbers) -> NDArray[np.int32]:
    """Each face's group, or -1 where one cluster is one identity already, and so nothing can change.

    `labels` and `identity` number each face's new cluster and its present id, with -1 for none. The faces `tied` have
    a claim on the ids `ties` too, as a name's anchors do, which keeps all who could be given an id in one group.
    """
    ids = max(int(identity.max(initial=-1)), int(ties.max(initial=-1))) + 1
    nodes = ids + int(labels.max(initial=-1)) + 1
    if not nodes:
        return np.full(len(labels), -1, np.int32)
    home = np.where(labels >= 0, ids + labels, identity).astype(np.int32)
    placed, claiming = identity >= 0, home[tied] >= 0
    ends = np.append(home[placed], home[tied[claiming]]), np.append(identity[placed], ties[claiming])
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(nodes, nodes))
    count, group_of_node = connected_components(links, directed=False)

    changing = np.bincount(group_of_node[:ids], minlength=count) > 1
    changing |= np.bincount(group_of_node[ids:], minlength=count) > 1
    changing[group_of_node[home[~placed & (labels >= 0)]]] = True
    numbers = np.where(changing, changing.cumsum() - 1, -1)[group_of_node]
    return np.append(numbers, -1).astype(np.int32)[home]


def packed(weights: Numbers, size: int) -> NDArray[np.int32]:
    """A lot for each item, with lots of about `size` and under twice that. A heavier item has one to itself."""
    heavy = weights > size
    light = np.where(heavy, 0, weights)
    lots = np.where(heavy, weights.sum() + 1 + np.arange(len(weights)), (light.cumsum() - light) // size)
    return np.unique(lots, return_inverse=True)[1].astype(np.int32)
