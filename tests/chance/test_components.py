"""Both searches of a directed graph, the plain one and SciPy's, against its transitive closure."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith._solvers import components

SIZE = 8
nodes = st.integers(0, SIZE - 1)


@pytest.mark.parametrize("small", [0, 1_000])
@given(edges=st.lists(st.tuples(nodes, nodes), max_size=16), starts=st.lists(nodes, max_size=3))
def test_components_levels_and_reach(small, edges, starts):
    source, target = np.array(edges, dtype=int).reshape(-1, 2).T
    step = np.eye(SIZE, dtype=bool)
    step[source, target] = True
    reaches = np.linalg.matrix_power(step, SIZE)
    with mock.patch.object(components, "_SMALL", small):
        label, level = components.strong_components(SIZE, source, target)
        found = components.reachable(SIZE, source, target, np.array(starts, dtype=int))
    assert ((label[:, None] == label) == (reaches & reaches.T)).all()
    assert (level[:, None] < level)[reaches & ~reaches.T].all()
    assert (found == reaches[starts].any(axis=0)).all()
