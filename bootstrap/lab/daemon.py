"""A simulated peer's state, in the hands of the code that answers a daemon's owner."""

from collections.abc import Iterable, Iterator

from bootstrap.data.dataset import Dataset
from bootstrap.lab.network import Network
from peer.items.catalog import Catalog
from peer.ratings import days
from peer.ratings.marks import Mark
from peer.ratings.preferences import Preferences
from peer.ratings.shelf import Shelf
from peer.recommend.communities import Communities
from peer.recommend.similarity import resolve
from peer.service.advice import Advice


def advice_of(
    network: Network, data: Dataset, peers: Iterable[int], communities: Communities | None
) -> Iterator[Advice]:
    """Each is new, as after a change. The peers are numbered as the data's users are."""
    catalog, settings = Catalog(data.described, data.domain), network.settings
    for peer in peers:
        history = data.history(peer)
        places = {item: place for place, item in enumerate(history, 1)}
        marks = {
            item: Mark(
                item,
                stars,
                domain=data.domain,
                date=days.named(history.get(item, 0)),
                place=places.get(item, 0),
            )
            for item, stars in data.ratings(peer).items()
        }
        shelf = Shelf(data.domain, marks, {}, {}, Preferences(), catalog)
        yield Advice(shelf, network.held(peer), communities, settings, resolve(settings.similarity))
