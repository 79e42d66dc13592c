"""A simulation frozen at one cycle, so that several futures can share their past."""

import io
import pickle
from functools import cache
from types import FunctionType

from bootstrap.data.dataset import Dataset
from bootstrap.lab.central import Central
from bootstrap.lab.score_table import ScoreTable
from bootstrap.lab.simulation import Simulation
from peer.gossip.record import Record
from peer.members.identity import Identity
from peer.profile import Profile
from peer.recommend.communities import Communities

# What never changes, or only remembers answers, is shared between the copies.
_SHARED = {Record, Profile, Identity, Dataset, Central, ScoreTable, Communities}
_SHARED |= {FunctionType, type(cache(len))}


class Snapshot:
    """Pickled, which is many times as fast as `copy.deepcopy`. The bytes never leave here."""

    def __init__(self, simulation: Simulation) -> None:
        shared: dict[int, object] = {}

        class Freezer(pickle.Pickler):
            def persistent_id(self, part: object) -> int | None:
                if type(part) not in _SHARED:
                    return None
                shared[id(part)] = part
                return id(part)

        self._shared = shared
        self._frozen = io.BytesIO()
        Freezer(self._frozen).dump(simulation)

    def restore(self) -> Simulation:
        shared = self._shared

        class Thawer(pickle.Unpickler):
            def persistent_load(self, key: int) -> object:
                return shared[key]

        self._frozen.seek(0)
        simulation: Simulation = Thawer(self._frozen).load()
        return simulation
