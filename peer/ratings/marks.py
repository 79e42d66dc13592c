"""A mark: what the owner entered about one item."""

import datetime
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from peer import limits
from peer.items import naming
from peer.items.described import Aliases, Described, Genres, ItemId, Title
from peer.items.domains import FILMS, Domain
from peer.ratings.days import Day

Stars = Annotated[float, msgspec.Meta(ge=limits.MIN_RATING, le=limits.MAX_RATING)]
State = Literal["rated", "seen", "not-interested", "want"]

# How much each state says. A mark that says less never replaces one that says more.
STRENGTH = {"want": 0, "seen": 1, "not-interested": 2, "rated": 3}
_MAX_FORMER = 10


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with the title and aliases that the item had, so that it can be matched again."""

    item: ItemId
    value: Stars | None = None  # given exactly when the state is "rated"
    state: State = "rated"
    private: bool = False  # never shared, whatever the preferences say
    title: Title = ""
    aliases: Aliases = ()
    candidates: tuple[ItemId, ...] = ()  # catalog items that it may mean, until the owner says
    settled: bool = False  # the owner chose this item, or none, among the candidates
    domain: Domain = FILMS
    genres: Genres = ()
    creator: Title = ""
    date: Day | None = None  # when it was watched or rated
    place: Annotated[int, msgspec.Meta(ge=0, lt=2**53)] = 0  # in the owner's order; 0 is unknown
    changed: Day | None = None  # when the owner last had their say, if that is not `date`
    former: tuple[Stars, ...] = ()  # ratings that it had before, by which an old file is known
    guess: Guess | None = None

    def __post_init__(self) -> None:
        for day in filter(None, (self.date, self.changed)):
            datetime.date.fromisoformat(day)  # the pattern alone allows 30 February

    @property
    def described(self) -> Described:
        return Described(self.item, self.title, self.aliases, self.genres, self.creator)

    @property
    def as_of(self) -> str | None:
        """The day by which the newer of two marks is told."""
        return self.changed or self.date

    @property
    def is_public(self) -> bool:
        return self.value is not None and not self.private


class Guess(msgspec.Struct, frozen=True):
    """What it takes to take back an inexact match with a catalog item."""

    entered: Mark  # as it was before the match
    displaced: Mark | None = None  # what the catalog item had


def seen(known: Described, domain: str = FILMS) -> Mark:
    return Mark(**known._asdict(), state="seen", domain=domain)


def saying(mark: Mark, source: Mark) -> Mark:
    """The mark's item, with what the source says of it and when."""
    said = {name: getattr(source, name) for name in ("state", "value", "date", "place", "changed")}
    return replace(mark, **said)


def after(mark: Mark, *earlier: Mark) -> Mark:
    """The mark, remembering the ratings that it follows."""
    values = [*(value for old in earlier for value in (*old.former, old.value)), *mark.former]
    former = dict.fromkeys(value for value in values if value and value != mark.value)
    return replace(mark, former=tuple(former)[-_MAX_FORMER:])


def moved(mark: Mark, known: Described) -> Mark:
    """The mark as one about a catalog item. It keeps its aliases, by which an import finds it."""
    return replace(
        mark,
        item=known.item,
        title=known.title or mark.title,
        aliases=naming.joined(known.aliases, mark.aliases, naming.aliases_of(known)),
        genres=known.genres or mark.genres,
        creator=known.creator or mark.creator,
        candidates=(),
    )


def combined(old: Mark | None, new: Mark) -> Mark:
    """Two marks of one item. The new one wins unless it says less, and privacy is never lost."""
    if old is None:
        return new
    winner = new if STRENGTH[new.state] >= STRENGTH[old.state] else old
    if not winner.date and old.state == new.state and (old.date or not new.place):
        winner = replace(winner, date=old.date, place=old.place)
    return replace(
        saying(new, winner),
        private=old.private or new.private,
        settled=old.settled or new.settled,
        title=new.title or old.title,
        aliases=naming.joined(old.aliases, new.aliases),
        genres=old.genres or new.genres,
        creator=old.creator or new.creator,
    )


# Applied all together or not at all; None removes the item's mark.
Changes = dict[str, Mark | None]
