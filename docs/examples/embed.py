"""Two peers inside one asyncio program."""

import asyncio
from tempfile import TemporaryDirectory

from peer.service.daemon import serve
from peer.service.options import Options
from peer.service.schema import RatingsPatch

ANY_PORT = "127.0.0.1:0"


async def main(first: str, second: str) -> None:
    async with serve(first, Options(listen=ANY_PORT, api=ANY_PORT)) as founder:
        await founder.patch_ratings(RatingsPatch({"alien": 5, "heat": 4.5}))
        invite = (await founder.invite()).invite
        async with serve(
            second, Options(listen=ANY_PORT, api=ANY_PORT, buddies=(invite,))
        ) as friend:
            await friend.patch_ratings(RatingsPatch({"alien": 4}))
            while not (items := (await friend.recommendations()).items):
                await asyncio.sleep(0.1)
            print(items[0].item)  # heat


with TemporaryDirectory() as first, TemporaryDirectory() as second:
    asyncio.run(main(first, second))
