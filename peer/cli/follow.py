"""The command that follows a feed."""

from datetime import datetime

import click

from peer.cli.client import Client, with_client
from peer.cli.output import emit_json, json_option, say, table
from peer.cli.transfer import summarise


@click.command()
@click.argument("url", required=False)
@click.option("--private/--shared", default=None, help="Whether its ratings stay on this peer.")
@click.option("--stop", is_flag=True, help="Stop following. What was imported stays.")
@json_option
@with_client
def follow(
    client: Client, url: str | None, private: bool | None, stop: bool, as_json: bool
) -> None:
    """Keep importing what you log on Letterboxd.

    URL is your profile, https://letterboxd.com/NAME/, or its feed. The peer reads it now, and then
    about four times a day. With no URL, the feeds are listed.
    """
    if url is None:
        if stop or private is not None:
            raise click.UsageError("Give the URL. `swarmix follow` lists them.")
        _list(client, as_json)
    elif stop:
        client.call("DELETE", "/v1/feeds", url=url)
        if as_json:
            _list(client, as_json)
        else:
            say(f"No longer following {url}. What was imported stays.")
    else:
        _start(client, url, private, as_json)


def _start(client: Client, url: str, private: bool | None, as_json: bool) -> None:
    answer = client.call("POST", "/v1/feeds", {"url": url, "private": private})
    if as_json:
        emit_json(answer)
        return
    feed = answer["feed"]
    if answer["report"]:
        summarise(answer["report"])
    elif feed["problem"]:
        say(f"The feed cannot be read now: {feed['problem']}.", err=True)
    else:
        say("Nothing is new.")
    say(f"Following {feed['url']}. It is read again at {_clock(feed['next_read'])}.")


def _list(client: Client, as_json: bool) -> None:
    answer = client.get("/v1/feeds")
    if as_json:
        emit_json(answer)
    elif not answer["feeds"]:
        say("This peer follows no feed. Start with `swarmix follow https://letterboxd.com/NAME/`.")
    else:
        rows = [
            (
                feed["url"],
                "private" if feed["private"] else "shared",
                _clock(feed["last_read"]),
                _clock(feed["next_read"]),
                feed["problem"],
            )
            for feed in answer["feeds"]
        ]
        table(["Feed", "Ratings", "Last read", "Next", "Problem"], rows)


def _clock(time: float | None) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}" if time else "never"
