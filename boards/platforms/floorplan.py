"""Chooses a site for every block RAM and multiplier, from the netlist's connections alone.

Left to itself, nextpnr puts some of these *blocks* far from their logic. Once they are pinned, it places
the logic around them with about a third less wire. Think of each net as a spring, and let the logic settle
where the springs pull it: what remains is one spring between each pair of blocks. Annealing then finds sites
that stretch those little. No name is looked at, so any geometry and any new part gets a plan.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.distance import cdist

from rcaam.boards.platforms.netlist import Cell
from rcaam.golden.errors import ToolError

_WIDEST_NET = 400
"""A net with more cells, such as a clock or a reset, goes everywhere and says nothing about who is near."""
_LEAK = 1e-9
"""A spring to nowhere, which holds logic that is joined to no block."""
_STIFFEST = 10_000
"""Springs are rounded to whole numbers up to this, so that every machine anneals alike."""
_MOVES_A_BLOCK = 600
_COOLING = 1e-4
_PLANS = 8
"""One annealing can freeze with whole engines in the wrong corners, which no seed of nextpnr mends."""


class Site(NamedTuple):
    takes: str
    """The type of cell."""
    name: str
    x: int
    y: int


def pin(cells: Mapping[str, Cell], sites: Sequence[Site]) -> None:
    """Give each cell of a type that the sites take a site of its own."""
    types = np.array([site.takes for site in sites])
    every = list(cells.values())
    blocks = np.flatnonzero(np.isin([cell["type"] for cell in every], types))
    if not len(blocks):
        raise ToolError(f"the floorplan matches nothing: the netlist has no {' or '.join(np.unique(types))}")
    # The nth block of a type starts on the nth site of that type. An empty site has no springs.
    places = np.empty(len(blocks), int)
    for kind in np.unique(types):
        own, free = [every[k]["type"] == kind for k in blocks], np.flatnonzero(types == kind)
        if sum(own) > len(free):
            raise ToolError(f"the design takes {sum(own)} {kind} and the device has {len(free)}")
        places[own] = free[: sum(own)]
    stiffness = np.zeros((len(sites), len(sites)))
    stiffness[np.ix_(places, places)] = springs(every, blocks)
    points = np.array([(site.x, site.y) for site in sites], float)
    squares = cdist(points, points, "sqeuclidean")
    plans = (_anneal(stiffness, points, types, places, seed) for seed in range(_PLANS))
    moved = min(plans, key=lambda plan: (stiffness * squares[np.ix_(plan, plan)]).sum())
    for block, place in zip(blocks, places, strict=True):
        every[block]["attributes"]["BEL"] = sites[moved[place]].name


def springs(cells: Sequence[Cell], blocks: NDArray[np.intp]) -> NDArray[np.float64]:
    """The stiffness between each pair of blocks, once the other cells have settled (Kron reduction)."""
    pins = {
        (number, net)
        for number, cell in enumerate(cells)
        for nets in cell["connections"].values()
        for net in nets
        if isinstance(net, int)
    }
    owners, nets = np.array(sorted(pins)).T
    sizes = np.bincount(nets)[nets]
    kept = sizes <= _WIDEST_NET
    # A net is a point with a spring to each of its cells. Its wire grows as the root of their number.
    count = len(cells) + nets.max() + 1
    graph = sparse.coo_array((sizes[kept] ** -0.5, (owners[kept], len(cells) + nets[kept])), (count, count))
    graph = (graph + graph.T).tocsr()
    loose = np.setdiff1d(np.arange(count), blocks)
    among = sparse.diags_array(graph.sum(axis=1)[loose] + _LEAK) - graph[loose][:, loose]
    solver = splu(among.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    across = graph[blocks][:, loose]
    between = np.array([across @ solver.solve(across[[k]].toarray()[0]) for k in range(len(blocks))])
    np.fill_diagonal(between, 0)
    return np.rint((between + between.T) / 2 * _STIFFEST / max(between.max(), _LEAK))


def _anneal(
    stiffness: NDArray[np.float64],
    points: NDArray[np.float64],
    types: NDArray[np.str_],
    blocks: NDArray[np.intp],
    seed: int,
) -> NDArray[np.intp]:
    """The site to which each site's block should move, to lower the sum of stiffness times length squared."""
    rng, totals = np.random.default_rng(seed), stiffness.sum(axis=1)
    sites, points = np.arange(len(points)), points.copy()
    squares, pulls = (points**2).sum(axis=1), stiffness @ points
    barred = {kind: np.where(types == kind, 0, np.inf) for kind in np.unique(types)}
    hottest = totals[blocks].mean() * points.var(axis=0).sum() / 2
    for heat in hottest * _COOLING ** np.linspace(0, 1, _MOVES_A_BLOCK * len(blocks)):
        # What swapping one block with each of the others would cost. The cheaper a swap, the likelier.
        one = blocks[rng.integers(len(blocks))]
        steps = points - points[one]
        costs = (
            (totals[one] - totals) * (squares - squares[one])
            - 2 * np.einsum("ij,ij->i", steps, pulls[one] - pulls)
            + 2 * stiffness[one] * np.einsum("ij,ij->i", steps, steps)
        )
        other = np.argmin(costs + barred[types[one]] - heat * rng.gumbel(size=len(costs)))
        pulls += np.outer(stiffness[one] - stiffness[other], steps[other])
        for values in (sites, points, squares):
            values[[one, other]] = values[[other, one]]
    return sites
