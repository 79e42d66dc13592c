"""Following a feed."""

from peer.service import schema
from peer.service.api.routing import route
from peer.service.follower import Feed, Follower


class FeedsApi:
    follower: Follower

    @route("GET", "/v1/feeds")
    async def feeds(self) -> schema.Feeds:
        """The feeds that this peer reads a few times a day."""
        return schema.Feeds([_followed(feed) for feed in self.follower.feeds.values()])

    @route("POST", "/v1/feeds")
    async def follow(self, body: schema.Follow) -> schema.Following:
        """Import a Letterboxd member's public feed now, and go on doing so."""
        feed, report = await self.follower.follow(body.url, body.private)
        return schema.Following(_followed(feed), report)

    @route("DELETE", "/v1/feeds")
    async def unfollow(self, query: schema.FeedQuery) -> None:
        """Stop reading a feed. What was imported stays."""
        await self.follower.stop(query.url)


def _followed(feed: Feed) -> schema.Followed:
    return schema.Followed(feed.url, feed.private, feed.last_read, feed.next_read, feed.problem)
