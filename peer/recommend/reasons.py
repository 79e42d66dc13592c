"""Why an item is recommended, in words: only what its method gave credit to."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

import numpy as np

from peer.profile import STARS, STEPS_PER_STAR, Keys, locate
from peer.recommend.evidence import LIKED, Credit, Evidence, Neighbor
from peer.stack import Stack

MAX_NAMES = 3
WORTH_MENTION = 0.25  # the edition's share of a score


def reason(
    key: int,
    credit: Credit | None,
    critics: Sequence[tuple[Neighbor, float]],
    evidence: Evidence,
    title_of: Callable[[int], str],
) -> str:
    """With no credit, the item is listed only because the owner wants it.

    `critics` are the neighbours who disliked the item, with their stars.
    """
    parts = _case(key, credit, evidence, title_of) if credit else ["On your watchlist"]
    if len(critics) == 1:
        [(critic, stars)] = critics
        parts.append(f"{_name(critic)} gave it {stars:g} {'star' if stars == 1 else 'stars'}")
    elif critics:
        parts.append(f"{_names([critic for critic, _ in critics])} disliked it")
    return "; ".join(parts)


def _case(
    key: int, credit: Credit, evidence: Evidence, title_of: Callable[[int], str]
) -> list[str]:
    people = credit.people
    raters = [one for one in people if not one.profile.seen[one.profile.keys.searchsorted(key)]]
    # Under the paper's protocol any rating is a vote, a low one too.
    liked = "liked" if evidence.liked >= LIKED else "rated"
    verb = liked if len(raters) == len(people) else "saw"
    if credit.edition >= 0.5 or not people:
        case = _editions_case(credit, evidence)
        parts = [case[0].upper() + case[1:]]  # `capitalize` would lower a name in it
        if raters:
            parts.append(f"{_names(raters)} {liked} it too")
        elif people:
            parts.append(f"{_names(people)} saw it")
        return parts
    parts = [f"{_names(people)} {verb} it{_when(credit, evidence.today, title_of)}"]
    if raters and verb != liked:
        parts.append(f"{_names(raters)} {liked} it")
    if credit.edition >= WORTH_MENTION:
        parts.append(f"it is {_editions_case(credit, evidence)}")
    return parts


def critics_of(keys: Keys, neighbors: Sequence[Neighbor]) -> list[list[tuple[Neighbor, float]]]:
    """For each item, who disliked it, and their stars."""
    stack = Stack([neighbor.profile for neighbor in neighbors])
    found: dict[int, list[tuple[Neighbor, float]]] = {key: [] for key in keys.tolist()}
    low = np.flatnonzero(stack.steps < LIKED * STEPS_PER_STAR)
    for cell in low[locate(np.sort(keys), stack.keys[low])[1]].tolist():
        stars = float(STARS[stack.steps[cell]])
        found[int(stack.keys[cell])].append((neighbors[stack.rows[cell]], stars))
    return list(found.values())


def _editions_case(credit: Credit, evidence: Evidence) -> str:
    """What the edition says. If it has none of the owner's items, it cannot know their taste."""
    if not credit.personal:
        return "liked by most who rated it"
    edition = evidence.communities
    if edition and locate(edition.keys, evidence.taste.keys)[1].any():
        return f"liked by {evidence.fans}"
    return "widely liked"


def _name(neighbor: Neighbor) -> str:
    return neighbor.name or neighbor.id[:8]


def _names(people: Sequence[Neighbor]) -> str:
    if len(people) > MAX_NAMES:
        names = [*map(_name, people[: MAX_NAMES - 1]), f"{len(people) - MAX_NAMES + 1} others"]
    else:
        names = list(map(_name, people))
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _when(credit: Credit, today: int, title_of: Callable[[int], str]) -> str:
    alone = len(credit.people) == 1
    words = ""
    if credit.day:
        words += (
            f" {_ago(credit.day, today)}" if alone else f", most recently {_ago(credit.day, today)}"
        )
    if credit.after is not None:
        link = f"{'after' if credit.followed else 'before'} {title_of(credit.after)}"
        words += f", {link}" if alone else f", {_name(credit.people[0])} {link}"
    return words


def _ago(day: int, today: int) -> str:
    days = today - day
    if days <= 1:
        return "yesterday" if days == 1 else "today"
    if days < 60:
        return f"{days} days ago"
    return f"in {date(1970, 1, 1) + timedelta(day):%B %Y}"
