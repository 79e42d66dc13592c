"""Members and invites on the page, and that what other peers write stays text."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.pages import (
    PHONE,
    button,
    fits,
    go,
    link,
    marks,
    row,
    titles,
)
from tests.peers import wait_for

HOSTILE = '<img src=x onerror="document.title=1"><b>bold</b>' + "W" * 120
ODD_ID = "a/b?c#d%2F"


@pytest.mark.slow
def test_members_are_named_nicknamed_trusted_and_removed(peers, visit):
    ann = peers(None, "--name", "Ann")
    bo = peers(ann, "--name", "<b>Bo</b>", ratings={"1": 5})
    page = visit(ann)
    expect(row(page, "Recommendations", "Item 1")).to_contain_text("<b>Bo</b> liked it")
    expect(page.locator("#name")).to_have_text("Ann")
    go(page, "Settings")
    expect(row(page, "Neighbours", "<b>Bo</b>")).to_be_visible()
    go(page, "Friends")
    member = row(page, "Members", "<b>Bo</b>")
    expect(member).to_contain_text("Heard just now")
    link(member, "<b>Bo</b>").click()
    expect(titles(page, "Their favourites")).to_have_text(["Item 1"])
    expect(page).to_have_title("<b>Bo</b> · Ann · Swarmix")
    page.locator("#nickname").fill("Bosse")
    page.keyboard.press("Enter")
    page.locator("#trust").select_option("Never counts")
    expect(page.get_by_role("heading", name="Bosse")).to_be_visible()
    expect(page.locator("#friend-about")).to_contain_text("never counts")
    assert ann.recommended() == []
    ann.call("PATCH", f"/v1/members/{bo.id}", {"trust": 0.7})
    expect(page.locator("#trust")).to_have_value("0.7")

    theirs = visit(bo)
    go(theirs, "Friends")
    link(row(theirs, "Members", "Ann"), "Ann").click()
    expect(theirs.locator("#trust")).to_be_visible()
    expect(button(theirs, "Remove from the swarm")).to_have_count(0)

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Remove from the swarm").click()
    expect(page.get_by_text("Nobody else yet")).to_be_visible()
    assert ann.get("/v1/members")["members"] == []
    expect(theirs.locator("#state")).to_have_text("Removed")


@pytest.mark.slow
def test_a_paired_phone_is_told_where_to_remove_a_member(peers, visit):
    ann = peers(None, "--public-url", "https://page.test")
    peers(ann, "--name", "Bo", ratings={"1": 5})
    url = ann.call("POST", "/v1/devices", {})["url"]
    page = visit(ann, url[url.index("#") :], **PHONE)
    go(page, "Friends")
    link(row(page, "Members", "Bo"), "Bo").tap()
    expect(page.get_by_text("use the machine where your peer runs")).to_be_visible()
    expect(button(page, "Remove from the swarm")).to_have_count(0)


@pytest.mark.slow
def test_an_invite_for_one_friend_is_made_used_and_another_revoked(founder, peers, visit):
    page = visit(founder)
    link(page, "Get your invite").click()
    field = page.locator("#invite")
    expect(field).to_have_value(founder.invite)
    page.get_by_text("An invite for one friend").click()
    page.get_by_label("Their name").fill("Cy")
    page.keyboard.press("Enter")
    invite = page.get_by_label("For Cy, and works once").input_value()
    assert invite != founder.invite
    peers(None, "--buddy", invite, "--name", "Cyril")
    page.get_by_text("Your invites so far").click()
    expect(row(page, "Your invites", "For Cy")).to_contain_text(re.compile("used.*brought Cyril"))
    expect(field).to_have_value(founder.invite)

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Revoke: For any friend").click()
    expect(row(page, "Your invites", "revoked")).to_be_visible()
    assert "revoked" in [made["state"] for made in founder.get("/v1/invites")["invites"]]


def test_a_hostile_title_stays_text_and_fits_a_phone(peers, visit):
    friend = peers(None, "--name", HOSTILE[:40])
    described = {"title": HOSTILE, "creator": HOSTILE, "genres": [HOSTILE[-40:]]}
    friend.call("PUT", f"/v1/ratings/{quote(ODD_ID, safe='')}", {"value": 5, **described})
    owner = peers(friend, "--name", "W" * 40)
    page = visit(owner, **PHONE)

    def shows_it_as_text():
        expect(page.get_by_text(HOSTILE).filter(visible=True).first).to_be_visible()
        assert page.locator("main img, main b:text('bold'), #toast img").count() == 0
        assert fits(page)

    pick = row(page, "Recommendations", HOSTILE)
    expect(pick).to_be_visible()
    shows_it_as_text()
    pick.get_by_role("link").tap()
    expect(page).to_have_title(re.compile(f"^{re.escape(HOSTILE)}"))
    shows_it_as_text()
    button(page.locator("#title-marking"), "4 stars").tap()
    wait_for(lambda: marks(owner) == {ODD_ID: 4})
    for view in ("ratings", "friends", f"friend/{friend.id}", "settings"):
        page.goto(f"http://{owner.api}/#{view}")
        shows_it_as_text()
