from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from facegraph.errors import TooLarge
from facegraph.network import groups, links
from facegraph.network.copies import copy_groups
from facegraph.network.links import link_people
from facegraph.vectors import unit_rows
from shared_data import people


def linked(pictures, times=None, copies=lambda faces: np.arange(len(faces))):
    person = np.array([who for people in pictures for who in people], np.int64)
    picture = np.repeat(np.arange(len(pictures)), np.array([len(people) for people in pictures], int))
    time = np.array(times or [np.nan] * len(pictures), float)[picture]
    return link_people(person, picture, time, copies)


def as_dict(found):
    return {(a, b): rest for a, b, *rest in zip(*(column.tolist() for column in vars(found).values()), strict=True)}


def test_links_are_those_of_a_plain_count():
    random = np.random.default_rng(0)
    pictures = [random.integers(-1, 15, random.integers(1, 8)).tolist() for _ in range(200)]
    seen = defaultdict(list)
    for time, shown in enumerate(pictures):
        known = sorted(set(shown) - {-1})
        for pair in combinations(known, 2):
            seen[pair].append((time, 1 / (len(known) + shown.count(-1) - 1)))
    found, crowds = linked(pictures, list(range(200)))
    assert (list(as_dict(found)), crowds) == (sorted(seen), 0)
    for pair, values in as_dict(found).items():
        times, weights = zip(*seen[pair], strict=True)
        assert values == pytest.approx([len(times), sum(weights), min(times), max(times)], abs=1e-6)


def test_a_crop_of_a_picture_counts_as_that_picture():
    # The second picture is the first without one person. In the third, only one of the two faces is a copy.
    copy = np.array([0, 1, 2, 0, 1, 0, 3])
    found, _ = linked([[0, 1, 2], [0, 1], [0, 1]], [5, 9, np.nan], copy.__getitem__)
    assert as_dict(found)[0, 1] == [2, 1.5, 5, 5]


def test_copies_are_found_within_each_person_only():
    vectors = np.array([[1, 0], [0.8, 0.6], [1, 0], [1, 0], [0, 0]], np.float32)
    found = copy_groups(vectors, np.arange(5), np.array([7, 7, 3, 7, 7]), 0)
    assert found[0] == found[3] and len(set(found)) == 4


def test_photos_that_are_all_much_alike_are_still_no_copies():
    vectors, person = people([10, 10], dimension=128, spread=0.03)
    found = copy_groups(unit_rows(np.vstack([vectors, vectors[0] + 0.003])), np.arange(21), np.append(person, 0), 0)
    assert found[20] == found[0] and len(set(found)) == 20


def test_a_large_crowd_links_nobody_and_too_many_pairs_are_refused(monkeypatch):
    found, crowds = linked([list(range(links.MAX_CROWD + 1)), [0, 1]])
    assert (list(as_dict(found)), crowds) == ([(0, 1)], 1)
    monkeypatch.setattr(links, "MAX_PAIRS", 5)
    with pytest.raises(TooLarge, match="6 pairs"):
        linked([[0, 1, 2, 3]])


@pytest.mark.parametrize("pictures", [[], [[0]], [[-1, -1]], [[0, 0]]])
def test_nobody_is_linked_without_two_people(pictures):
    found, _ = linked(pictures)
    assert not len(found.source) and not groups.standing_of(1, found).community.any()


def test_only_those_between_communities_bridge_and_a_sample_still_finds_the_bridge(monkeypatch):
    random = np.random.default_rng(0)
    sides = np.arange(61), np.arange(60, 121)
    pictures = [random.choice(side, 3, replace=False).tolist() for side in sides for _ in range(300)]
    found, _ = linked([*pictures, [122, 123], [123, 124]])
    standing = groups.standing_of(125, found)
    assert standing.exact and (standing.bridging[60], standing.bridging[123]) == (1, 0)
    assert [len(set(standing.community[side])) for side in (slice(60), slice(61, 121))] == [1, 1]
    assert standing.community[121:].tolist() == [0, 3, 3, 3]

    monkeypatch.setattr(groups, "_STEPS", 1)
    sampled = groups.standing_of(125, found)
    assert not sampled.exact and sampled.bridging.argmax() == 60


@pytest.mark.parametrize("seed", range(5))
def test_chance_meetings_between_groups_do_not_outrank_the_one_who_is_in_two(seed):
    random, members = np.random.default_rng(seed), [list(range(group, 50, 5)) for group in range(5)]
    members[1].append(0)
    pictures = [random.choice(members[n % 5], random.integers(2, 5), replace=False).tolist() for n in range(300)]
    pictures += [random.choice(50, size, replace=False).tolist() for size in (2, 2, 2, 8, 8, 8, 8)]
    standing = groups.standing_of(50, linked(pictures)[0])
    assert standing.bridging.argmax() == 0
    assert len({(person % 5, standing.community[person]) for person in range(1, 50)}) == standing.community.max() == 5
