"""The public data sets that --data knows by name."""

from typing import NamedTuple


class Source(NamedTuple):
    home: str  # the address of the folder that holds its files
    files: dict[str, str]  # one zip or several tables, each with its SHA-256
    terms: str  # shown before it is downloaded
    scale: tuple[float, float] | None = None


def _movielens(name: str, sha256: str) -> tuple[str, Source]:
    terms = (
        "MovieLens is the work of GroupLens Research, University of Minnesota. It is for research: "
        "credit them, and ask them before any commercial use. The archive's README has the full "
        "terms, including those on redistribution."
    )
    home = "https://files.grouplens.org/datasets/movielens"
    return name, Source(home, {f"{name}.zip": sha256}, terms)


SOURCES = dict(
    [
        _movielens("ml-100k", "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"),
        _movielens("ml-1m", "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"),
        _movielens(
            "ml-latest-small", "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"
        ),
        _movielens("ml-25m", "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"),
    ]
)
SOURCES["movietweetings-100k"] = Source(
    "https://raw.githubusercontent.com/sidooms/MovieTweetings"
    "/4d8280a3f1ea83e3e23f13d1710d19f43564274f/snapshots/100K",
    {
        "ratings.dat": "c0dd868c2632d10002ebc928ddc5345f33adeaa59eca52c2941c26a2c5e36fd6",
        "movies.dat": "e63fb84bc734e3c574f135634a40d3cbafab22b8f94f5fc0b80f80d1d2076efc",
    },
    "MovieTweetings is the work of Simon Dooms, Toon De Pessemier and Luc Martens, under the MIT "
    "licence. They ask that you cite their paper of CrowdRec 2013.",
    (0, 10),
)
