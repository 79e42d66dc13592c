"""The typical profiles that an edition holds, and recommendations from them alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from peer import limits
from peer.errors import RefusedError
from peer.profile import STEPS_PER_STAR, Described, Floats, Keys, Profile, key_of, locate
from peer.recommend import least_squares
from peer.recommend.evidence import Evidence, Scores
from peer.recommend.least_squares import Cells

MIN_MEMBERS = 5
MIN_RATERS = 3
MAX_COMMUNITIES = 512
OFFSET_STEP = 0.04  # stars; an offset travels as one signed byte

TASTE = "taste"  # the tree that groups people by what they have; it recommends
OPINION = "opinion"  # the tree that groups them by how they rate it; it predicts


@dataclass(frozen=True)
class Community:
    index: int  # among the leaves of the taste tree
    size: int


@dataclass(frozen=True)
class Tree:
    """Nodes, parents first, and their cells: how many members rated an item, and how."""

    parents: NDArray[np.int16]
    sizes: NDArray[np.uint32]
    lengths: NDArray[np.uint32]  # cells per node
    columns: NDArray[np.uint32]  # places in `Communities.keys`, ascending within a node
    raters: NDArray[np.uint32]
    offsets: NDArray[np.int8]  # the raters' mean residual, in OFFSET_STEP

    @property
    def nodes(self) -> NDArray[np.intp]:
        """For each cell, its node."""
        return np.arange(len(self.parents)).repeat(self.lengths)

    @property
    def leaves(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.bincount(self.parents[1:], minlength=len(self.parents)) == 0)


_TREE_TYPES = ("<i2", "<u4", "<u4", "<u4", "<u4", "i1")


class _Encoded(NamedTuple):
    keys: bytes
    named: list[Described]
    mean: Annotated[float, msgspec.Meta(ge=limits.MIN_RATING, le=limits.MAX_RATING)]
    biases: bytes
    trees: dict[str, tuple[bytes, bytes, bytes, bytes, bytes, bytes]]


@dataclass(frozen=True)
class Communities:
    keys: Keys  # ascending
    named: Mapping[int, Described]
    mean: float
    biases: NDArray[np.int8]
    trees: Mapping[str, Tree]

    def encode(self) -> bytes:
        trees: dict[str, Any] = {
            name: [np.asarray(a, t).tobytes() for a, t in zip(vars(tree).values(), _TREE_TYPES)]
            for name, tree in self.trees.items()
        }
        keys = self.keys.astype("<i8").tobytes()
        return msgspec.msgpack.encode(
            _Encoded(keys, list(self.named.values()), self.mean, self.biases.tobytes(), trees)
        )

    @classmethod
    def decode(cls, data: bytes) -> Self:
        try:
            raw = msgspec.msgpack.decode(data, type=_Encoded)
            trees = {
                name: Tree(*map(np.frombuffer, parts, _TREE_TYPES))
                for name, parts in raw.trees.items()
            }
            keys = np.frombuffer(raw.keys, "<i8")
        except (msgspec.DecodeError, ValueError) as error:
            raise RefusedError("malformed") from error
        named = {key_of(known.item): known for known in raw.named}
        return cls(keys, named, raw.mean, np.frombuffer(raw.biases, np.int8), trees)

    def cells(self) -> Cells:
        tree = self.trees[TASTE]
        nodes = tree.nodes
        return Cells(nodes, tree.columns.astype(np.intp), tree.raters / np.sqrt(tree.sizes)[nodes])

    def community_of(self, taste: Profile) -> Community | None:
        """The nearest community, or None if the owner has no item that any of them has."""
        tree = self.trees[TASTE]
        rows, columns, values = self.cells()
        shared = np.bincount(
            rows, values * locate(taste.keys, self.keys)[1][columns], len(tree.sizes)
        )
        cosines = (shared / np.sqrt(np.bincount(rows, values**2, len(shared)) + 1e-9))[tree.leaves]
        index = int(cosines.argmax())
        return Community(index, int(tree.sizes[tree.leaves[index]])) if cosines[index] else None


def community(evidence: Evidence, communities: Communities) -> Scores:
    own = locate(evidence.taste.keys, communities.keys)[1] + 1e-3
    scores = least_squares.scores(communities.cells(), own)
    return Scores(communities.keys[scores > 0], scores[scores > 0])
