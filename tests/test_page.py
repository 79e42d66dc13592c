"""The peer's page, in real Chromium against real peers."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.service.edition import Content
from tests.peers import wait_for

TITLES = {
    "1": "Alien (1979)",
    "2": "Heat (1995)",
    "3": "Fargo (1996)",
    "4": "Solaris (1972)",
    "5": "Solaris (2002)",
    "6": "Brazil (1985)",
}
HOSTILE = '<img src=x onerror="document.title=1"><b>bold</b>' + "W" * 120
ODD_ID = "a/b?c#d%2F"
VIEWS = ["For you", "Ratings", "Import", "Swarm"]

expect.set_options(timeout=20_000)


@pytest.fixture
def visit(browser):
    """Opens a peer's page. Script errors, policy violations and outside requests fail the test."""
    contexts, problems = [], []

    def note(message):
        # Chromium logs each refusal and lost connection, which some tests bring about.
        expected = re.match(r"Failed to load resource: .*(40[013]|ERR_CONNECTION)", message.text)
        if message.type == "error" and not expected:
            problems.append(message.text)

    def open_page(peer, fragment=None, **options):
        origin = f"http://{peer.api}/"
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", note)
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: origin in sent.url or problems.append(sent.url))
        page.goto(origin + (f"#token={peer.token}" if fragment is None else fragment))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def founder(peers):
    peer = peers()
    catalog = Catalog(Described(item, title) for item, title in TITLES.items())
    peer.call("POST", "/v1/edition", Content(catalog, None).encode())
    return peer


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def row(page, rows, title):
    return page.get_by_role("list", name=rows).get_by_role("listitem").filter(has_text=title)


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def marks(peer):
    return {mark["item"]: mark["value"] or mark["state"] for mark in peer.get("/v1/marks")["marks"]}


def test_a_newcomer_rates_and_watches_a_neighbour_appear(founder, peers, visit):
    page = visit(founder)
    expect(page.get_by_text("Start with five titles")).to_be_visible()
    expect(page.get_by_text("Nobody else is here yet")).to_be_visible()
    page.get_by_role("searchbox").fill("alie")
    button(row(page, "Search results", "Alien (1979)"), "4.5 stars").click()
    expect(page.get_by_text("1 of 5 rated")).to_be_visible()
    assert marks(founder) == {"1": 4.5}

    page.keyboard.press("Escape")
    friend = peers(founder, ratings={"1": 5, "2": 5, "3": 4})
    heat, fargo = (row(page, "Recommendations", title) for title in ("Heat", "Fargo"))
    expect(heat).to_contain_text(" liked it")
    expect(page.locator("#planets circle")).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_be_focused()

    button(heat, "Seen: Heat (1995)").click()
    button(fargo, "Not interested: Fargo (1996)").click()
    wait_for(lambda: marks(founder) == {"1": 4.5, "2": "seen", "3": "not-interested"})
    button(heat, "3 stars").click()
    button(page.locator("#toast", has_text="3 stars"), "Undo").click()
    wait_for(lambda: marks(founder).get("2") == "seen")

    page.get_by_label("Method").select_option("ridge")
    expect(page.get_by_text("weighted by how well")).to_be_attached()
    assert founder.get("/v1/preferences")["method"] == "ridge"

    friend.stop()
    expect(page.get_by_text("No other peer answers")).to_be_visible()
    founder.stop(signal.SIGKILL)
    expect(page.get_by_role("alert").get_by_text("Your peer has stopped")).to_be_visible()


def test_the_list_holds_still_under_the_pointer(founder, peers, visit):
    friend = peers(founder, ratings={"2": 5, "3": 4})
    page = visit(founder)
    heat, brazil = (row(page, "Recommendations", title) for title in ("Heat", "Brazil"))
    button(heat, "5 stars").click()
    expect(heat).to_contain_text("Rated 5 stars")
    place = heat.bounding_box()
    friend.rate({"6": 5})
    wait_for(lambda: "6" in founder.recommended())
    with page.expect_response("**/v1/recommendations*"):
        expect(button(page, "Show new picks")).to_be_visible()
    assert (heat.bounding_box(), brazil.count()) == (place, 0)
    button(heat, "Undo: Heat (1995)").click()
    wait_for(lambda: not marks(founder))
    page.mouse.move(0, 0)
    expect(brazil).to_be_visible()


def test_rating_by_keyboard_alone_inside_and_outside_the_catalog(founder, visit):
    page = visit(founder)
    field, keyboard = page.get_by_role("searchbox"), page.keyboard
    expect(page.get_by_text("0 of 5 rated")).to_be_visible()
    for _ in range(7):
        keyboard.press("Tab")
    expect(field).to_be_focused()
    keyboard.type("fargo")
    expect(row(page, "Search results", "Fargo (1996)")).to_be_visible()
    for key in ("ArrowDown", "End", "ArrowLeft", "Enter"):
        keyboard.press(key)
    wait_for(lambda: marks(founder) == {"3": 4.5})

    for key in ("Escape", "Tab", "Space", "Shift+Tab"):  # ticks "Rate privately"
        keyboard.press(key)
    keyboard.type("Perfect Days (2023)")
    expect(row(page, "Search results", "Perfect Days (2023)")).to_contain_text("Not listed")
    for key in ("ArrowDown", "4"):
        keyboard.press(key)
    expect(page.get_by_text("2 of 5 rated")).to_be_visible()
    added = founder.get("/v1/marks")["marks"][-1]
    assert (added["title"], added["value"], added["private"]) == ("Perfect Days (2023)", 4, True)
    page.reload()
    expect(page.get_by_label("Rate privately")).to_be_checked()


def test_a_hostile_title_stays_text_and_fits_a_phone(peers, visit):
    friend = peers()
    friend.call("PUT", "/v1/ratings/a%2Fb%3Fc%23d%252F", {"value": 5, "title": HOSTILE})
    owner = peers(friend)
    page = visit(owner, viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
    button(row(page, "Recommendations", HOSTILE), "4 stars").tap()
    wait_for(lambda: marks(owner) == {ODD_ID: 4})
    for view in VIEWS:
        go(page, view)
        words = "Drop your exports" if view == "Import" else HOSTILE
        expect(page.locator("#unlocked").get_by_text(words).filter(visible=True)).to_have_count(1)
        assert page.locator("main img, main b, #toast img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.title() == "Swarmix"


def choose(page, **files):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files").click()
    chooser.value.set_files(
        [
            {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}
            for name, text in files.items()
        ]
    )


def test_import_settle_and_export(founder, visit):
    page = visit(founder)
    go(page, "Import")
    choose(page, mine="title,rating\nAlien (1979),5\nSolaris,4\nAftersun (2022),4.5\n")
    expect(page.locator("#report dd")).to_have_text(["1", "1", "1", "0"])
    alien = row(page, "Rows of the import", "Alien")
    expect(alien).to_contain_text("5 starsshared")
    page.get_by_label("Keep these ratings private").check()
    expect(alien).to_contain_text("not shared")
    assert not marks(founder)
    button(page, "Import").click()
    expect(button(page, "Undo this import")).to_be_visible()
    button(page, "Solaris (1972)").click()
    expect(page.get_by_text("Settled: Solaris (1972)")).to_be_visible()
    expect(button(page, "Undo this import")).to_have_count(0)  # it would undo the settling
    assert (marks(founder)["4"], founder.status["shared"]) == (4, 0)

    def drop(text):
        make = """text => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([text], "dropped.csv"));
            return dragged;
        }"""
        page.dispatch_event("#drop", "drop", {"dataTransfer": page.evaluate_handle(make, text)})

    drop("title,rating\nHeat (1995),60\nFargo (1996),80\n")
    expect(page.locator("#report")).to_contain_text(re.compile("Could not import dropped.*“Scale”"))
    page.get_by_label("Scale").fill("10:100")
    page.keyboard.press("Tab")
    button(page, "Import").click()
    expect(page.get_by_text("Imported dropped.csv")).to_be_visible()
    assert marks(founder)["2"] == 3

    go(page, "Ratings")
    with page.expect_download() as download:
        button(page, "Export as CSV").click()
    assert Path(download.value.path()).read_bytes() == founder.request("GET", "/v1/export").data


def test_several_files_are_one_import_that_is_seen_first_and_undone(founder, visit):
    founder.call("POST", "/v1/import", b"title,rating,date\nHeat (1995),1,2020-01-01\n")
    page = visit(founder)
    go(page, "Import")
    files = {
        "mine": "title,rating,date\nHeat (1995),4,2024-01-31\n",
        "Zoë": "title,rating\nFargo (1997),5\n",
    }
    choose(page, **files)
    expect(row(page, "Rows of the import", "Heat")).to_contain_text("2024-01-31 · replaces 1 star")
    expect(row(page, "Rows of the import", "Fargo")).to_contain_text("matched to Fargo (1996)")
    button(page, "Cancel").click()
    choose(page, **files)
    assert marks(founder) == {"2": 1}
    button(page, "Import").click()
    expect(page.get_by_text("Imported 2 files")).to_be_visible()
    assert marks(founder) == {"2": 4, "3": 5}

    button(page, "Undo this import").click()
    expect(page.get_by_text("Undid the import of 2 files")).to_be_visible()
    assert marks(founder) == {"2": 1}

    choose(page, **files)
    button(page, "Import").click()
    expect(page.get_by_text("Imported 2 files")).to_be_visible()
    go(page, "Ratings")
    page.get_by_label("Show").select_option("Loosely matched")
    button(page, "Not the same: Fargo (1996)").click()
    wait_for(lambda: "3" not in marks(founder))


def test_a_second_domain_is_begun_imported_into_and_left_unshared(founder, visit):
    founder.rate({"1": 5}, date="2024-01-31")
    page = visit(founder)
    switch = page.get_by_label("Domain", exact=True)
    page.get_by_role("searchbox").fill("Heat (1995)")
    expect(row(page, "Search results", "Heat")).to_contain_text("Not rated")
    expect(switch).to_be_hidden()
    page.get_by_label("Look in").select_option("Albums")
    button(row(page, "Search results", "Not listed"), "4 stars").click()
    expect(page.get_by_text("Heat (1995): rated 4 stars")).to_be_visible()
    expect(switch).to_have_value("albums")

    go(page, "Import")
    page.get_by_text("Say more about the files").click()
    page.get_by_label("Kind of title").select_option("Books")
    choose(page, read="title,rating\nAlien (1979),2\n")
    button(page, "Import").click()
    expect(switch).to_have_value("books")
    held = {(m["domain"], m["title"], m["value"]) for m in founder.get("/v1/marks")["marks"]}
    assert held == {
        ("films", TITLES["1"], 5),
        ("albums", TITLES["2"], 4),
        ("books", TITLES["1"], 2),
    }
    go(page, "Ratings")
    expect(row(page, "Your ratings", "Alien")).to_contain_text("Rated 2 stars")
    switch.select_option("Films")
    expect(row(page, "Your ratings", "Alien")).to_contain_text("Rated 5 stars · 2024-01-31")
    for action in ("Remove: Alien (1979)", "Undo: Alien (1979)"):
        button(page, action).click()

    def shared():
        return {item["domain"]: item["date"] for item in founder.get("/v1/shared")["items"]}

    go(page, "Swarm")
    expect(row(page, "Shared ratings", "Films")).to_contain_text("2024-01-31")
    page.get_by_role("group", name="Shared domains").get_by_label("Books").uncheck()
    wait_for(lambda: shared().keys() == {"films", "albums"})
    page.get_by_label("With the day of each rating").uncheck()
    wait_for(lambda: shared() == {"films": None, "albums": None})


def test_the_watchlist_is_private_and_what_was_seen_can_be_shared(founder, peers, visit):
    peers(founder, ratings={"2": 5})
    page = visit(founder)
    button(page, "Want: Heat (1995)").click()
    wait_for(lambda: marks(founder) == {"2": "want"})
    go(page, "Swarm")
    page.get_by_label("Also what I have seen").check()
    wait_for(lambda: founder.get("/v1/preferences")["share_seen"])
    assert founder.get("/v1/shared")["items"] == []
    go(page, "Watchlist")
    heat = row(page, "Your watchlist", "Heat")
    button(heat, "Seen: Heat (1995)").click()
    expect(heat).to_contain_text("Seen, and shared as 3.5 stars")
    assert [item["item"] for item in founder.get("/v1/shared")["items"]] == ["2"]
    button(heat, "Undo: Heat (1995)").click()
    wait_for(lambda: marks(founder) == {"2": "want"})


def test_thousands_of_ratings_and_what_others_receive(founder, visit):
    founder.rate({str(item): 3 for item in range(1, 5001)})
    page = visit(founder, permissions=["clipboard-read", "clipboard-write"])
    go(page, "Ratings")
    expect(page.get_by_text("5,000 of 5,000 titles")).to_be_visible()
    expect(page.locator("#marks .title")).to_have_count(50)
    button(page, "Show more (4,950 left)").click()
    expect(page.locator("#marks .title")).to_have_count(250)
    page.get_by_label("Filter by title").fill("SOLARIS")
    expect(page.locator("#marks .title")).to_have_text(["Solaris (1972)", "Solaris (2002)"])
    page.get_by_label("Private: Solaris (1972)").click()
    expect(page.get_by_label("Private: Solaris (1972)")).to_be_checked()
    for action in ("Remove: Solaris (1972)", "Undo: Solaris (1972)", "Remove: Solaris (2002)"):
        button(page, action).click()
    wait_for(lambda: "5" not in marks(founder))
    assert marks(founder)["4"] == 3  # and private again, as the count below shows

    go(page, "Swarm")
    expect(page.get_by_text("a timestamp and 4,998 ratings")).to_be_visible()
    expect(row(page, "Shared ratings", "Alien")).to_contain_text("3 stars")
    expect(row(page, "Shared ratings", "Solaris")).to_have_count(0)
    page.get_by_label("derived from my visits").check()
    wait_for(lambda: founder.get("/v1/preferences")["share_interest"])
    page.get_by_label("No ratings.").check()
    expect(page.get_by_text("a timestamp and no ratings")).to_be_visible()
    assert founder.get("/v1/shared")["items"] == []

    expect(page.get_by_text("This invite works only on this machine")).to_be_visible()
    button(page, "Copy invite").click()
    expect(page.get_by_text("Invite copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == founder.invite


def test_members_are_named_nicknamed_trusted_and_removed(peers, visit):
    ann = peers(None, "--name", "Ann")
    bo = peers(ann, "--name", "<b>Bo</b>", ratings={"1": 5})
    page = visit(ann)
    expect(row(page, "Recommendations", "Item 1")).to_contain_text("<b>Bo</b> liked it")
    go(page, "Swarm")
    expect(row(page, "Neighbours", "<b>Bo</b>")).to_be_visible()
    member = row(page, "Members", "<b>Bo</b>")
    expect(member).to_contain_text("heard just now")
    member.locator("summary").click()
    expect(member).to_contain_text("Favourites: Item 1")
    member.get_by_label("Nickname").fill("Bosse")
    member.get_by_label("Trust").select_option("Never counts")
    button(member, "Save").click()
    expect(member.locator("summary")).to_contain_text(re.compile("^Bosse.*never counts"))
    assert ann.recommended() == []

    theirs = row(visit(bo), "Members", "Ann")
    go(theirs.page, "Swarm")
    theirs.locator("summary").click()
    expect(button(theirs, "Save")).to_be_visible()
    expect(button(theirs, "Remove from the swarm")).to_have_count(0)

    member.locator("summary").click()
    page.once("dialog", lambda dialog: dialog.accept())
    button(member, "Remove from the swarm").click()
    expect(member).to_have_count(0)
    assert ann.get("/v1/members")["members"] == []
    expect(theirs.page.locator("#state")).to_have_text("Removed")


def test_an_outdated_copy_of_a_peer_offers_the_choice(peers, visit, tmp_path):
    hub = peers()
    owner = peers(hub, ratings={"1": 5})
    wait_for(lambda: hub.recommended("method=most-frequent"))
    owner.stop()
    shutil.copytree(owner.folder, tmp_path / "copy")
    owner.start().rate({"1": 2})
    wait_for(lambda: not hub.recommended("method=most-frequent"))
    owner.stop()
    copy = peers(folder=tmp_path / "copy")
    page = visit(copy)
    banner = page.get_by_role("alert").get_by_text("The swarm has a newer version")
    expect(banner).to_be_visible()
    button(page, "Take the swarm’s version").click()
    expect(banner).to_be_hidden()
    assert marks(copy) == {"1": 2}


def test_a_ticket_works_once(peers, visit):
    peer = peers()
    fragment = "#ticket=" + peer.call("POST", "/v1/tickets")["token"]
    page = visit(peer, fragment)
    expect(page.get_by_text("Alone so far")).to_be_visible()
    assert page.url == f"http://{peer.api}/"
    page.reload()
    expect(page.get_by_text("Alone so far")).to_be_visible()

    page = visit(peer, fragment)
    expect(page.get_by_text("That link is used up")).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()
    page = visit(peer, "#token=wrong")
    expect(page.get_by_text("To open it, run swarmix open")).to_be_visible()
    ticket = peer.call("POST", "/v1/tickets")["token"]
    page.get_by_label("Paste the link").fill(f"http://{peer.api}/#ticket={ticket}")
    button(page, "Open").click()
    expect(page.get_by_text("Alone so far")).to_be_visible()


def test_without_auth_a_removal_is_undone_with_its_aliases(peers, visit):
    peer = peers(None, "--no-auth")
    aliases = ["imdb:tt1160419", "title:dune:2021"]
    rating = {"value": 4, "title": "Dune: Part One (2021)", "aliases": aliases}
    peer.call("PUT", "/v1/ratings/imdb:tt1160419", rating)
    before = peer.get("/v1/shared")["items"]
    assert set(aliases) <= set(before[0]["aliases"])
    page = visit(peer, "#ratings")
    button(page, "Remove: Dune: Part One (2021)").click()
    wait_for(lambda: not marks(peer))
    button(page, "Undo: Dune: Part One (2021)").click()
    assert wait_for(lambda: peer.get("/v1/shared")["items"]) == before


PHONE = {"viewport": {"width": 320, "height": 740}, "is_mobile": True, "has_touch": True}


def test_on_a_phone_picks_follow_the_search_and_a_second_writer(founder, peers, visit):
    peers(founder, ratings={"2": 5, "3": 5})
    page = visit(founder, **PHONE)
    heat, fargo = (row(page, "Recommendations", title) for title in ("Heat (", "Fargo ("))
    expect(heat).to_be_visible()
    page.get_by_role("searchbox").fill("heat")
    half = button(row(page, "Search results", "Heat (1995)"), "3.5 stars")
    assert half.bounding_box()["width"] >= 24
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    half.tap()
    expect(heat).to_have_count(0)

    page.keyboard.press("Escape")
    button(fargo, "Seen: Fargo (1996)").tap()
    expect(button(fargo, "Undo: Fargo (1996)")).to_be_visible()
    stale = founder.get("/v1/revision")["revision"]
    founder.rate({"3": 2})
    expect(fargo).to_contain_text("Rated 2 stars")
    expect(button(fargo, "Undo: Fargo (1996)")).to_have_count(0)
    assert founder.request("POST", f"/v1/undo?revision={stale}").status == 400
    assert marks(founder) == {"2": 3.5, "3": 2}


def test_what_is_meant_to_be_private_stays_so(founder, visit, tmp_path):
    founder.rate({"1": 5})
    founder.call("PUT", "/v1/marks/2", {"state": "seen"})
    page = visit(founder)
    go(page, "Ratings")
    alien = row(page, "Your ratings", "Alien")
    alien.hover()
    founder.rate({"1": 2})
    page.get_by_label("Private: Alien").click()
    expect(alien).to_contain_text("Rated 2 stars, privately")

    button(alien, "Remove: Alien (1979)").click()
    button(alien, "Undo: Alien (1979)").dispatch_event("click", {"detail": 2})  # a double click's
    button(alien, "4 stars").click()
    expect(alien).to_contain_text("Rated 4 stars, privately")
    assert founder.call("POST", "/v1/undo")["undone"].startswith("the rating")
    assert "1" not in marks(founder)

    go(page, "For you")
    page.get_by_label("Rate privately").check()
    go(page, "Ratings")
    button(row(page, "Your ratings", "Heat"), "3 stars").click()
    expect(row(page, "Your ratings", "Heat")).to_contain_text("Rated 3 stars, privately")

    go(page, "Import")
    page.get_by_label("Keep these ratings private").check()
    page.reload()
    choose(page, mine="title,rating\nFargo (1996),5\n")
    button(page, "Import").click()
    expect(page.get_by_text("Imported mine.csv")).to_be_visible()
    assert (marks(founder), founder.status["shared"]) == ({"2": 3, "3": 5}, 0)

    choose(page, empty="title,rating\n")
    expect(page.locator("#report h2")).to_have_text(re.compile("(Nothing to|Could not) import"))
    (huge := tmp_path / "huge.csv").write_bytes(b"x" * (32 * 2**20 + 1))
    page.locator("#file").set_input_files(huge)
    expect(page.locator("#report")).to_contain_text("at most 32 MiB")


def test_a_choice_that_was_not_saved_goes_back(founder, visit):
    page = visit(founder)
    expect(page.get_by_label("Method")).to_have_value("next")
    go(page, "Swarm")
    expect(page.get_by_label("My ratings, except")).to_be_checked()
    founder.stop()
    page.get_by_label("No ratings.").click()
    expect(page.get_by_text("That was not saved")).to_be_visible()
    expect(page.get_by_label("My ratings, except")).to_be_checked()
    go(page, "For you")
    page.get_by_label("Method").select_option("ridge")
    expect(page.get_by_label("Method")).to_have_value("next")


@pytest.mark.slow
def test_a_suspended_peer_shows_as_stopped(founder, visit):
    page = visit(founder)
    expect(page.locator("#state")).to_have_text("Alone so far")
    founder.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#state")).to_have_text("Stopped")
    finally:
        founder.process.send_signal(signal.SIGCONT)
    expect(page.locator("#state")).to_have_text("Alone so far")


def test_searching_filtering_and_settling_find_the_title_that_is_meant(peers, visit):
    names = ["300 (2007)", "Shawshank Redemption, The (1994)", "Parasite (1982)", "Rocky II (1979)"]
    names += ["Rocky Balboa (2006)", "L.A. Confidential (1997)", "Schindler's List (1993)"]
    names += [f"Star Wars {n} (1999)" for n in range(8)]
    items = [Described(str(item), title) for item, title in enumerate(names, 1)]
    items += [
        Described("300", "Quiz Show (1994)"),
        Described("838", "Emma (1996)", ("imdb:tt0116191",), ("Comedy",)),
        Described("839", "Emma (1996)", ("imdb:tt0118308",), ("Romance",)),
    ]
    peer = peers()
    peer.call("POST", "/v1/edition", Content(Catalog(items), None).encode())
    page = visit(peer)
    field, results = page.get_by_role("searchbox"), page.locator("#found > li:not(.adding) .title")
    field.fill("300")
    expect(results).to_have_text(["300 (2007)", "Quiz Show (1994)"])
    for key in ("ArrowDown", "Enter", "ArrowDown", "2"):
        page.keyboard.press(key)
    assert wait_for(lambda: marks(peer)) == {"300": 2}
    field.fill("shawshenk")
    expect(results).to_have_text([names[1]])
    field.fill("star wars")
    button(page, "Show more results").click()
    expect(results).to_have_count(8)
    field.fill("Parasite")
    expect(page.get_by_text("Type its year to add it")).to_be_visible()
    field.fill("Parasite (2019)")
    button(page.locator(".adding"), "5 stars").click()
    wait_for(lambda: len(marks(peer)) == 2)
    assert "3" not in marks(peer)

    peer.rate(dict.fromkeys("4567", 4))
    go(page, "Ratings")
    for typed, name in ("rocky 2", 3), ("la confidential", 5), ("Schindler’s List", 6):
        page.get_by_label("Filter by title").fill(typed)
        expect(page.locator("#marks .title")).to_have_text([names[name]])

    peer.call("POST", "/v1/import", b"title,rating\nEmma (1996),4\n")
    go(page, "Import")
    button(page, "Emma (1996) · Romance · imdb:tt0118308").click()
    wait_for(lambda: marks(peer).get("839") == 4)


def test_an_export_that_only_switches_sharing_off_says_so(founder, visit):
    founder.call("PATCH", "/v1/preferences", {"share": "none"})
    export = founder.request("GET", "/v1/export").data.decode()
    founder.call("PATCH", "/v1/preferences", {"share": "all"})
    page = visit(founder)
    go(page, "Import")
    choose(page, export=export)
    button(page, "Import").click()
    expect(page.locator("#report")).to_contain_text(re.compile("Imported.*switches sharing off"))
    assert founder.get("/v1/preferences")["share"] == "none"
    button(page, "Undo this import").click()
    wait_for(lambda: founder.get("/v1/preferences")["share"] == "all")
