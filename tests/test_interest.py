import msgspec
import pytest

from peer.ratings.interest import Visit, interest


def test_equation_1_worked_through():
    visits = [
        Visit("a", 1000, seconds=60, size=2, links_followed=1, links_offered=4),
        Visit("a", 1500, seconds=20, size=2, favorite=True, links_followed=3, links_offered=4),
        Visit("b", 1800, seconds=15),
        Visit("c", 1000),
    ]
    # a: 1 + 2 + 0.5 + 2 × 1 × 1 + 0.5 = 6;  b: 1 + 0 + 0.8 + 2 × 0.5 × 0.5 + 0 = 2.3;  c: 1.
    # Stars are 0.5 + 0.75 × (interest − 1).
    expected = {"a": 4.25, "b": 1.475, "c": 0.5}
    assert interest(visits, now=2000) == pytest.approx(expected, abs=0.006)
    assert interest(visits + visits[2:], now=2000) == interest(visits, now=2000)


@pytest.mark.parametrize("now", [0, 1000, 2000])
def test_the_best_visit_gives_five_stars_at_most(now):
    visit = Visit("a", 1000, seconds=1, favorite=True, links_followed=1, links_offered=1)
    assert interest([visit], now) == {"a": 5 if now <= 1000 else 4.25}


def test_both_spellings_make_the_same_visit():
    visits = msgspec.json.decode(
        '[{"item": "a", "time": "1970-01-02T01:00:00+01:00", "favourite": true},'
        ' {"item": "a", "time": 86400, "favorite": true}]',
        type=list[Visit],
    )
    assert set(visits) == {Visit("a", 86400.0, favorite=True)}


@pytest.mark.parametrize(
    "fault", [{"time": 1.7e12}, {"size": 0}, {"seconds": -1}, {"links_followed": 1}, {"colour": 1}]
)
def test_bad_visits_are_refused(fault):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"item": "a", "time": 1} | fault, Visit)
