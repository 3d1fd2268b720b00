"""The main job from a terminal, for each way of installing and starting Tombo."""

from uuid import uuid4

from tests.instances import get
from tests.sites import Site

PAGE = "<title>Almanac</title><p>The tide table of the salt marshes"


def deposit_an_edition(tombo):
    # Search shows identical texts once.
    with Site({"/": f"{PAGE}, number {uuid4().hex}"}) as site:
        publication = tombo.run("register", "Almanac", "--seed", site.url, "--delay", "0", "--access", "open")
        candidate = tombo.run("harvest", publication["id"], "--wait", timeout=120)
    assert candidate["state"] == "candidate"
    item = tombo.run("deposit", candidate["id"], timeout=120)
    assert item["state"] == "deposited"
    return item


def check_it_is_served(tombo, item, *, resolver=None):
    resolved = get(f"{resolver or tombo.url}/{item['urn']}")
    assert resolved.status == 302
    assert resolved.headers["Location"].startswith(f"{tombo.replay_url}/{item['id']}/")
    assert b"tide table of the salt marshes" in get(resolved.headers["Location"]).body
    tombo.run("index", "--wait", timeout=120)
    assert item["urn"] in [hit["urn"] for hit in tombo.run("search", '"salt marshes"')["hits"]]
