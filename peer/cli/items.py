"""Commands by which the owner says which item a mark means."""

import sys

import click

from peer.cli.client import Client, item_path, with_client
from peer.cli.marks import domain_option, find_own, id_option, name_of, one_of, report_mark
from peer.cli.output import emit_json, json_option, plain, say
from peer.errors import InputError


def _choose(client: Client, item: str, choice: str | None, as_json: bool) -> None:
    report_mark(client.call("PUT", item_path("choices", item), {"item": choice}), as_json)


@click.command()
@click.argument("item", required=False)
@click.argument("choice", required=False)
@click.option("--inexact", is_flag=True, help="Go through the inexact matches instead.")
@domain_option
@id_option
@json_option
@with_client
def settle(
    client: Client,
    item: str | None,
    choice: str | None,
    inexact: bool,
    domain: str | None,
    by_id: bool,
    as_json: bool,
) -> None:
    """Say which catalog film your ITEM is.

    ITEM is a title or an id. CHOICE is that film's id, or `none`.
    With no arguments, asks about each in turn, or lists them if there is no terminal.
    `none` also takes back an inexact match.
    """
    marks = client.get("/v1/marks", domain=domain)["marks"]
    if item and all(mark["item"] != item for mark in marks):
        item = find_own(client, item, domain, by_id)["item"]
    if item and choice:
        return _choose(client, item, None if choice == "none" else choice, as_json)
    doubt = "matched_from" if inexact else "candidates"
    open_marks = [mark for mark in marks if mark[doubt] and item in (None, mark["item"])]
    if as_json:
        return emit_json({"marks": open_marks})
    for mark in open_marks:
        say(f"{mark['matched_from'] or name_of(mark)}  [{mark['item']}]")
        candidates = mark["candidates"] or [mark]
        for candidate in candidates:
            say(f"  {candidate['item']:>8}  {candidate['title']}")
        if sys.stdin.isatty():
            answers = [*(plain(candidate["item"]) for candidate in candidates), "none", "skip"]
            answer = click.prompt("Which", type=click.Choice(answers), default="skip")
            if answer != "skip":
                _choose(client, mark["item"], None if answer == "none" else answer, as_json)
    return None if open_marks else say("There is nothing to settle.")


@click.command()
@click.argument("item")
@click.argument("into")
@domain_option
@click.option("--id", "by_id", is_flag=True, help="Both are ids, and not titles.")
@json_option
@with_client
def merge(
    client: Client, item: str, into: str, domain: str | None, by_id: bool, as_json: bool
) -> None:
    """Make your ITEM one with INTO, which is yours or the catalog's. The newer rating stays."""
    own = find_own(client, item, domain, by_id)
    if not by_id:
        found = client.get("/v1/search", q=into, domain=own["domain"])
        exact, alike = (
            [other for other in found[kind] if other["item"] != own["item"]]
            for kind in ("exact", "items")
        )
        if not (exact or alike):
            raise InputError(f"No other item is like {into!r}. To retitle, use `swarmix rename`.")
        if len(exact) != 1:
            raise one_of(into, exact or alike, "Give both ids with --id.")
        into = exact[0]["item"]
    _choose(client, own["item"], into, as_json)


@click.command()
@click.argument("item")
@click.argument("title")
@domain_option
@id_option
@json_option
@with_client
def rename(
    client: Client, item: str, title: str, domain: str | None, by_id: bool, as_json: bool
) -> None:
    """Give your ITEM another TITLE. If that names an item already, the two become one."""
    own = find_own(client, item, domain, by_id)
    report_mark(client.call("PUT", item_path("titles", own["item"]), {"title": title}), as_json)
