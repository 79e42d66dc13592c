"""A copy of all that the peer is."""

import asyncio

from peer.service.api.routing import route
from peer.service.peer import Peer


class BackupApi:
    peer: Peer

    @route("GET", "/v1/backup", "application/zip")
    async def backup(self) -> bytes:
        """All that the peer has stored, with its private key, for `swarmix restore`."""
        from peer.store.backup import pack  # zipfile is more than most peers need

        return await asyncio.to_thread(pack, self.peer.store.database)
