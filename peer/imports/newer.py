"""Whether a file's row replaces what the owner has: the newer wins."""

from msgspec.structs import replace

from peer.imports.report import Effect
from peer.ratings.marks import STRENGTH, Mark, after, saying


def effect_of(row: Mark, held: Mark | None, *, removed: bool, overwrite: bool) -> Effect:
    """`held` is the owner's mark, or with `removed` the one that they took away."""
    if held is None:
        return "new"
    same = (row.state, row.value) == (held.state, held.value)
    first_rating = row.value is not None and held.value is None and not held.former
    if removed:
        news = STRENGTH[row.state] > STRENGTH[held.state] or not (same or row.value is None)
        return "new" if overwrite or first_rating or _is_newer(row, held, news) else "removed"
    if same or STRENGTH[row.state] < STRENGTH[held.state]:
        return "same"
    return "replaces" if overwrite or first_rating or _is_newer(row, held, True) else "older"


def _is_newer(row: Mark, held: Mark, news: bool) -> bool:
    """By their days. Failing that, a row is old if it repeats what the owner once had."""
    if row.as_of and held.as_of and row.as_of != held.as_of:
        return row.as_of > held.as_of
    return news and row.value not in held.former


def updated(mark: Mark, row: Mark, held: Mark | None, effect: Effect, today: str) -> Mark:
    """The mark, saying what the row or the owner's earlier mark says."""
    if held is None:
        return replace(saying(mark, row), former=row.former)
    if effect in ("same", "older"):
        source = row if effect == "same" and _dates_better(row, held) else held
        if source.date == held.date and held.place:
            source = replace(source, place=held.place)
        return replace(saying(mark, source), former=held.former)
    if not row.date and held.state == row.state and effect == "replaces":
        row = replace(row, date=held.date, place=held.place or row.place)
    if not row.date:  # it follows what the owner had, so a file from before today is older
        row = replace(row, changed=row.changed or today)
    return after(replace(saying(mark, row), former=row.former), held)


def _dates_better(row: Mark, held: Mark) -> bool:
    """For a row that agrees with the mark. What was only seen never dates a rating."""
    if row.state != held.state or not (row.date or row.place):
        return False
    if not (row.date and held.date):
        return not (held.date or (held.place and not row.date))
    return (row.as_of or "", bool(row.changed)) > (held.as_of or "", bool(held.changed))
