"""From each released storage format to the next. A step is loaded only when a folder needs it."""

import sqlite3


def _from_format_1(connection: sqlite3.Connection) -> None:
    from peer.store.format_1 import migrate

    migrate(connection)


MIGRATIONS = {1: _from_format_1}
