"""An edition's item-to-item weights, which hold what a few axes cannot: sequels, say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer.profile import Floats

LINK_TYPES = "<u4", "u1", "<f2", "<u2", "i1"


class Links(NamedTuple):
    sources: NDArray[np.uint32]  # the linked items' places among the edition's
    lengths: NDArray[np.uint8]  # for each of those, its number of links
    scales: NDArray[np.float16]  # and the unit of their weights
    targets: NDArray[np.uint16]  # for each link, a place among the sources
    weights: NDArray[np.int8]

    def is_sound(self, items: int) -> bool:
        return bool(
            len(self.sources) == len(self.lengths) == len(self.scales)
            and self.lengths.sum() == len(self.targets) == len(self.weights)
            and (self.sources < items).all()
            and (self.targets < len(self.sources)).all()
            and np.isfinite(self.scales).all()
        )

    def follow(self, own: Floats) -> Floats:
        """For each of the edition's items, the sum of the links to it from the owner's."""
        mine = np.flatnonzero(own[self.sources])
        lengths = self.lengths[mine].astype(np.intp)
        ends = self.lengths.cumsum(dtype=np.intp)[mine]
        links = np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)
        units = (own[self.sources[mine]] * self.scales[mine]).repeat(lengths)
        targets = self.sources[self.targets[links]]
        return np.bincount(targets, units * self.weights[links], len(own)).astype(float)


NO_LINKS = Links(*(np.zeros(0, kind) for kind in LINK_TYPES))
