"""The typical profiles that an edition holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from peer import limits
from peer.errors import RefusedError
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.profile import Floats, Keys, Profile, key_of, locate
from peer.recommend.least_squares import Basis, Cells
from peer.recommend.links import LINK_TYPES, NO_LINKS, Links

MIN_MEMBERS = 5
MIN_RATERS = 3
MAX_COMMUNITIES = 512
MAX_AXES = 40
OFFSET_STEP = 0.04  # stars; a bias or an offset travels as one signed byte

TASTE = "taste"  # the tree that groups people by what they have; it recommends
OPINION = "opinion"  # the tree that groups them by how they rate it; it predicts
_MAX_LEAVES = {TASTE: MAX_COMMUNITIES, OPINION: 16}

AXIS_WEIGHT = 0.6
COMMUNITY_WEIGHT = 0.3
SATURATION = 3.0  # an item that everybody has counts 1 / (1 + this) as much as a rare one


@dataclass(frozen=True)
class Community:
    index: int  # among the leaves of the taste tree
    size: int


class Items(NamedTuple):
    """Parallel arrays, one place for each item."""

    keys: Keys  # ascending
    biases: NDArray[np.int8]  # in OFFSET_STEP
    approval: NDArray[np.uint8]  # the percentage of its raters who liked it
    scales: NDArray[np.float16]  # the unit of its column of the axes


class Tree(NamedTuple):
    """Nodes, parents first, and their cells: how many members rated an item, and how.

    A rating is in one cell only, so an inner centre is the sum of the cells at and below its node.
    """

    parents: NDArray[np.int16]
    sizes: NDArray[np.uint32]
    lengths: NDArray[np.uint32]  # cells per node
    columns: NDArray[np.uint32]  # places among the items, ascending within a node
    raters: NDArray[np.uint32]
    offsets: NDArray[np.int8]  # the raters' mean residual, in OFFSET_STEP

    @property
    def nodes(self) -> NDArray[np.intp]:
        """For each cell, its node."""
        return np.arange(len(self.parents)).repeat(self.lengths)

    @property
    def leaves(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.bincount(self.parents[1:], minlength=len(self.parents)) == 0)

    def is_sound(self, items: int, max_leaves: int) -> bool:
        return bool(
            0 < len(self.parents) == len(self.sizes) == len(self.lengths) < 2 * max_leaves
            and self.lengths.sum() == len(self.columns) == len(self.raters) == len(self.offsets)
            and (self.parents < np.arange(len(self.parents))).all()
            and (self.parents[1:] >= 0).all()
            and (self.sizes >= MIN_MEMBERS).all()
            and (self.raters >= MIN_RATERS).all()
            and (self.columns < items).all()
            and (np.diff(self.nodes * items + self.columns) > 0).all()
        )


_View = memoryview  # decoding copies no array, so those of a mapped file stay in it
_ITEM_TYPES = "<i8", "i1", "u1", "<f2"
_TREE_TYPES = "<i2", "<u4", "<u4", "<u4", "<u4", "i1"


class Blend(msgspec.Struct, frozen=True):
    """The constants of ridge that suit this edition's data."""

    penalty: Annotated[float, msgspec.Meta(ge=1, le=1e6)] = 100.0  # λ
    links: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.0  # their say, beside 1 for the rows


class _Encoded(msgspec.Struct, array_like=True):
    """The first release wrote five fields. Any that follow the last of these are ignored."""

    mean: Annotated[float, msgspec.Meta(ge=limits.MIN_RATING, le=limits.MAX_RATING)]
    items: tuple[bytes, bytes, bytes, bytes]  # copied, since numpy searches only aligned keys
    named: list[Described]
    axes: _View
    trees: dict[str, tuple[_View, _View, _View, _View, _View, _View]]
    links: tuple[_View, _View, _View, _View, _View] = (memoryview(b""),) * 5
    blend: Blend = Blend()


@dataclass(frozen=True, eq=False)
class Communities:
    mean: float  # of all ratings
    items: Items
    named: Mapping[int, Described]  # the items whose key is a hash
    axes: NDArray[np.int8]  # axes × items: the main directions in which tastes differ
    trees: Mapping[str, Tree]
    links: Links = NO_LINKS
    blend: Blend = field(default_factory=Blend)

    @classmethod
    def decode(cls, data: bytes | memoryview, domain: str = FILMS) -> Self:
        try:
            raw = msgspec.msgpack.decode(data, type=_Encoded)
            items = Items(*_arrays(raw.items, _ITEM_TYPES))
            axes = np.frombuffer(raw.axes, np.int8).reshape(-1, len(items.keys))
            trees = {name: Tree(*_arrays(parts, _TREE_TYPES)) for name, parts in raw.trees.items()}
            links = Links(*_arrays(raw.links, LINK_TYPES))
        except (msgspec.DecodeError, ValueError) as error:
            raise RefusedError("malformed") from error
        named = {key_of(known.item, domain): known for known in raw.named}
        communities = cls(raw.mean, items, named, axes, trees, links, raw.blend)
        if not communities._is_sound():
            raise RefusedError("malformed")
        return communities

    def encode(self) -> bytes:
        trees = {name: _bytes(tree, _TREE_TYPES) for name, tree in self.trees.items()}
        items, named = _bytes(self.items, _ITEM_TYPES), list(self.named.values())
        axes, links = _View(self.axes.tobytes()), _bytes(self.links, LINK_TYPES)
        return msgspec.msgpack.encode(
            _Encoded(self.mean, items, named, axes, trees, links, self.blend)
        )

    def _is_sound(self) -> bool:
        keys, _, approval, scales = self.items
        return bool(
            all(len(array) == len(keys) for array in self.items)
            and (keys[1:] > keys[:-1]).all()
            and sorted(self.named) == keys[keys < 0].tolist()
            and (keys[-1] < 0 or key_of(str(keys[-1])) == keys[-1])
            and (approval <= 100).all()
            and np.isfinite(scales).all()
            and self.links.is_sound(len(keys))
            and len(self.axes) <= MAX_AXES
            and self.trees.keys() == _MAX_LEAVES.keys()
            and all(self.trees[name].is_sound(len(keys), n) for name, n in _MAX_LEAVES.items())
        )

    @property
    def keys(self) -> Keys:
        return self.items.keys

    def community_of(self, taste: Profile) -> Community | None:
        """The community nearest by cosine, or None if the owner has no item in common with any."""
        tree = self.trees[TASTE]
        nodes, raters, leaves = tree.nodes, tree.raters.astype(float), tree.leaves
        owned = locate(taste.keys, self.keys)[1][tree.columns]
        shared, squares = (
            np.bincount(nodes, terms, len(tree.sizes))[leaves]
            for terms in (raters * owned, raters**2)
        )
        index = int((shared / np.sqrt(squares + 1e-9)).argmax())
        return Community(index, int(tree.sizes[leaves[index]])) if shared[index] else None

    @cached_property
    def basis(self) -> Basis:
        """The axes, a row for each community, and one for all that only inner nodes publish."""
        tree = self.trees[TASTE]
        nodes, leaves, columns = tree.nodes, tree.leaves, tree.columns.astype(np.intp)
        row_of = np.full(len(tree.sizes), -1)
        row_of[leaves] = np.arange(len(leaves))
        rows = row_of[nodes]
        inner = rows < 0
        pooled = np.bincount(columns[inner], tree.raters[inner], len(self.keys))
        thin = np.flatnonzero(pooled)
        roots = np.sqrt(np.append(tree.sizes[leaves], tree.sizes[0]))
        rows = np.concatenate([rows[~inner], np.full(len(thin), len(leaves))])
        values = np.concatenate([tree.raters[~inner], pooled[thin]]) / roots[rows]
        shares = np.bincount(columns, tree.raters, len(self.keys)) / tree.sizes[0]
        return Basis(
            self.axes * (self.items.scales.astype(np.float32) * AXIS_WEIGHT),
            Cells(
                len(roots), rows, np.concatenate([columns[~inner], thin]), values * COMMUNITY_WEIGHT
            ),
            1 / (1 + SATURATION * shares),
        )

    @cached_property
    def boost(self) -> Floats:
        """For each item, EASE's correction of its score.

        Rows that spend themselves on giving a much rated item back to those who have it, offer
        too little of it to those who lack it.
        """
        spare = 1 - self.basis.leverage(self.blend.penalty)
        return np.asarray(1 / spare.clip(0.01, 1))


def worth(stars: Floats) -> Floats:
    """Having an item says more of a taste than its rating does, which only tilts it."""
    return 1 + 0.1 * (stars - 3.5)


def _arrays(parts: tuple[bytes | _View, ...], types: tuple[str, ...]) -> list[NDArray[Any]]:
    return [np.frombuffer(part, kind) for part, kind in zip(parts, types, strict=True)]


def _bytes(arrays: tuple[NDArray[Any], ...], types: tuple[str, ...]) -> Any:
    return [array.astype(kind).tobytes() for array, kind in zip(arrays, types, strict=True)]
