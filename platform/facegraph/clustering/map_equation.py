"""Moves and merges under the two-level map equation, which shrink a large graph before Infomap sees it.

With p the weight at a module's faces, q the weight that leaves it, and Q the sum of all q, the code length of an
undirected graph is Q log Q + Σ((p + q) log(p + q) − 2 q log q), up to a constant and a scale.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

from facegraph.vectors import Labels

Groups = NDArray[np.int32]
Nodes = NDArray[np.integer]
Weights = NDArray[np.floating]

_MOST_SWEEPS = 10
_LEAST_GAIN = 1e-7
# Two modules are close if the weight between them is this share of the lighter one's.
_CLOSE_SHARES = (0.2, 0.05)


def moved(links: csr_array, groups: Groups, seed: int) -> Groups:
    """Move each face, in random order, to the neighbouring group that most shortens the code, until none does.

    `links` is symmetric with an empty diagonal. The groups come back numbered from 0.
    """
    groups, order = groups.astype(np.int32), np.random.default_rng(seed).permutation(len(groups))
    _move(links.indptr, links.indices, links.data, groups, order)
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)


def contracted(links: csr_array, groups: Groups) -> coo_array:
    """The upper triangle of the graph of groups. The diagonal holds each inner link from both its ends."""
    n = len(groups)
    members = csr_array((np.ones(n, np.float32), groups, np.arange(n + 1, dtype=np.int32)))
    between = (members.T.tocsr().astype(np.float64) @ (links @ members)).tocoo()
    upper = between.row <= between.col
    return coo_array((between.data[upper], (between.row[upper], between.col[upper])), shape=between.shape)


def united(between: coo_array, modules: Labels) -> Labels:
    """Join each chain of close modules whose union shortens the code. `between` is a contracted graph.

    A large person may lie in three parts of which no two gain by merging. Infomap merges by twos, and stops there.
    """

    def cost(flow: NDArray[np.number], leaving: NDArray[np.number]) -> Weights:
        return np.asarray(xlogy(flow + leaving, flow + leaving) - 2 * xlogy(leaving, leaving))

    for share in _CLOSE_SHARES:
        count, ends = modules.max() + 1, np.sort([modules[between.row], modules[between.col]], axis=0)
        flow = np.bincount(modules[between.row], between.data, count)
        flow += np.bincount(modules[between.col], between.data * (between.row != between.col), count)
        apart = ends[0] != ends[1]
        pairs = csr_array((between.data[apart], ends[:, apart]), shape=(count, count)).tocoo()
        first, second, weights = pairs.row, pairs.col, pairs.data
        leaving = np.bincount(first, weights, count) + np.bincount(second, weights, count)

        close = weights >= share * np.minimum(flow[first], flow[second])
        chains, chain = connected_components(coo_array((weights[close], (first[close], second[close])), pairs.shape))
        saved = np.bincount(chain[first], 2 * weights * (chain[first] == chain[second]), chains)
        before, after = leaving.sum(), np.maximum(leaving.sum() - saved, 0)
        change = xlogy(after, after) - xlogy(before, before) - np.bincount(chain, cost(flow, leaving))
        change += cost(np.bincount(chain, flow), np.maximum(np.bincount(chain, leaving) - saved, 0))
        renamed = np.where(change[chain] < 0, count + chain, np.arange(count))
        modules = np.unique(renamed[modules], return_inverse=True)[1]
    return modules


@numba.njit(cache=True, nogil=True)
def _plogp(weight: float) -> float:
    return weight * np.log(weight) if weight > 0 else 0.0


@numba.njit(cache=True, nogil=True)
def _cost(flow: float, leaving: float) -> float:
    return _plogp(flow + leaving) - 2 * _plogp(leaving)


@numba.njit(cache=True, nogil=True)
def _move(starts: Nodes, targets: Nodes, weights: Weights, groups: Groups, order: Nodes) -> None:
    n = len(groups)
    degree, flow, leaving = np.zeros(n), np.zeros(n), np.zeros(n)
    for face in range(n):
        own, total, outward = groups[face], 0.0, 0.0
        for at in range(starts[face], starts[face + 1]):
            total += weights[at]
            outward += weights[at] * (groups[targets[at]] != own)
        degree[face] = total
        flow[own] += total
        leaving[own] += outward
    all_leaving, cost = leaving.sum(), np.empty(n)
    for group in range(n):
        cost[group] = _cost(flow[group], leaving[group])

    pull, near, stale = np.zeros(n), np.empty(n, np.int32), np.ones(n, np.bool_)
    for _ in range(_MOST_SWEEPS):
        for face in order:
            if not stale[face]:
                continue
            stale[face] = False
            own, weight, count = groups[face], degree[face], 0
            for at in range(starts[face], starts[face + 1]):
                group = groups[targets[at]]
                if pull[group] == 0 and group != own:
                    near[count] = group
                    count += 1
                pull[group] += weights[at]
            own_pull, pull[own] = pull[own], 0
            if count == 0:
                continue

            left_behind = leaving[own] - weight + 2 * own_pull
            departure = _cost(flow[own] - weight, left_behind) - cost[own] - _plogp(all_leaving)
            best, best_change, best_pull = own, -_LEAST_GAIN * weight, 0.0
            for group in near[:count]:
                change = departure + _plogp(all_leaving + 2 * (own_pull - pull[group]))
                change += _cost(flow[group] + weight, leaving[group] + weight - 2 * pull[group])
                change -= cost[group]
                if change < best_change:
                    best, best_change, best_pull = group, change, pull[group]
                pull[group] = 0
            if best == own:
                continue

            groups[face] = best
            flow[own], leaving[own] = flow[own] - weight, left_behind
            flow[best], leaving[best] = flow[best] + weight, leaving[best] + weight - 2 * best_pull
            cost[own], cost[best] = _cost(flow[own], leaving[own]), _cost(flow[best], leaving[best])
            all_leaving += 2 * (own_pull - best_pull)
            for at in range(starts[face], starts[face + 1]):
                stale[targets[at]] |= groups[targets[at]] != best
