"""Replay as a reader meets it: Chromium, and the production server in a process of its own."""

import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from replay import passes
from tests.instances import eventually, get, status
from tests.items import Page, candidate, deposited
from tombo.launcher import ports

pytestmark = pytest.mark.django_db(transaction=True)

SITE = "http://revista.test"
SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


@pytest.fixture(scope="module")
def origin(django_db_setup, tmp_path_factory):
    home, port = tmp_path_factory.mktemp("replay"), ports.find()
    url = f"http://localhost:{port}"
    code = f"from tombo.roles.server import serve; serve('replay', '127.0.0.1', {port}, 1)"
    env = os.environ | {"TOMBO_HOME": str(home), "TOMBO_REPLAY_URL": url}
    with subprocess.Popen([sys.executable, "-c", code], env=env) as server:
        try:
            eventually(lambda: status(f"{url}/healthz") == 200)
            yield SimpleNamespace(home=home, url=url, port=port)
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def own_home(settings, origin):
    settings.TOMBO_HOME = origin.home


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def live_web():
    """Stands for every other site, and notes what reaches it."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", seen=seen)
        server.shutdown()


def read(page, address):
    page.goto(address)
    return page.query_selector("iframe").content_frame()


JOURNAL = {
    f"{SITE}/": f"""<!doctype html><title>Capa</title>
        <meta http-equiv="Content-Security-Policy" content="default-src {SITE}">
        <link rel=stylesheet href="{SITE}/static/a.css" integrity="sha256-{"A" * 43}=">
        <h1>Capa</h1><img src="//cdn.test/a.svg"><picture><source srcset="{SITE}/b.svg"><img></picture>
        <a href="{SITE}/old" target=_blank>Artigo</a> <a href="http://other.test/x">Fora</a>
        <a href="/a.pdf">PDF</a>""",
    f"{SITE}/static/a.css": '@import "https://cdn.test/b.css";',
    "https://cdn.test/b.css": "h1 { color: rgb(1, 2, 3) }",
    "http://cdn.test/a.svg": SQUARE,
    f"{SITE}/b.svg": SQUARE,
    f"{SITE}/old": Page(status=302, headers={"Location": "/n/edi%C3%A7%C3%A3o.html?p=1#fim"}),
    f"{SITE}/n/edi%C3%A7%C3%A3o.html?p=1": "<title>Edição</title><h1>Edição</h1>".encode("latin-1"),
    f"{SITE}/a.pdf": b"%PDF-1.4\n",
}


def assert_whole(frame):
    expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    assert frame.evaluate("[...document.images].map(image => image.naturalWidth)") == [9, 9]


def test_a_reader_browses_an_item_and_can_bookmark_any_page(page, origin):
    item = deposited(JOURNAL)
    frame = read(page, origin.url + item.entry_path)
    assert frame.url == f"http://{item.pk}.replay.localhost:{origin.port}/"
    assert_whole(frame)
    frame.click("text=Artigo")
    expect(page).to_have_title("Edição · Revista")
    bookmark = page.url
    assert bookmark.endswith(f"{item.entry_path}n/edi%C3%A7%C3%A3o.html?p=1#fim")
    page.evaluate("history.back()")
    expect(page).to_have_title("Capa · Revista")
    frame.click("text=Fora")
    expect(frame.locator("h1")).to_have_text("This address was not captured")
    expect(page).to_have_url(re.compile("/http://other.test/x$"))
    frame = read(page, bookmark)
    expect(frame.locator("h1")).to_have_text("Edição")
    eventually(lambda: frame.evaluate("location.hash") == "#fim", seconds=10)


def test_a_preview_is_whole_and_a_page_opened_in_a_tab_gets_its_banner(page, origin):
    ticket = passes.issue(candidate(JOURNAL).pk)
    assert_whole(read(page, f"http://{ticket}.replay.localhost:{origin.port}/"))
    expect(page.locator("header")).to_contain_text("Staff preview")


def test_a_pdf_gets_a_frame_that_can_show_it(page, origin):
    frame = read(page, origin.url + deposited(JOURNAL).entry_path)
    expect(page.locator("iframe[sandbox]")).to_have_count(1)
    frame.click("text=PDF")
    expect(page.locator("iframe:not([sandbox])")).to_have_attribute("src", re.compile(r"/a\.pdf$"))


def test_the_fixed_route_alone_shows_a_whole_page(page, origin):
    address = origin.url + deposited(JOURNAL).entry_path
    page.goto(f"{origin.url}/static/tombo/tombo.css")
    page.set_content(f'<iframe src="{address}"></iframe>')
    assert_whole(page.frames[1])


def test_no_script_reaches_the_live_web_another_item_or_the_banner(page, origin, live_web):
    other = deposited({f"{SITE}/": "another item"})
    item = deposited({f"{SITE}/": f"<h1>Page</h1><img src={live_web.url}/img>", f"{SITE}/sw.js": ""})
    frame = read(page, origin.url + item.entry_path)
    banner = page.url
    elsewhere = [
        live_web.url,
        origin.url + other.entry_path,
        f"http://{other.pk}.replay.localhost:{origin.port}/",
    ]
    succeeded = frame.evaluate(
        """async (elsewhere) => {
            const [live] = elsewhere;
            const load = (tag) => new Promise((onload, onerror) => document.body.append(
                Object.assign(document.createElement(tag), {onload, onerror, src: live})));
            navigator.sendBeacon(live);
            const attempts = {
                own: () => fetch("/"),
                storage: () => localStorage.setItem("a", "b"),
                image: () => load("img"),
                script: () => load("script"),
                popup: () => window.open(live).closed,
                top: () => { top.location = live },
                banner: () => parent.document.title,
                worker: () => navigator.serviceWorker.register("/sw.js"),
                ...Object.fromEntries(elsewhere.map((url) => [url, () => fetch(url, {mode: "no-cors"})])),
            };
            const succeeded = [];
            for (const [name, attempt] of Object.entries(attempts)) {
                try { await attempt(); succeeded.push(name) } catch {}
            }
            return succeeded;
        }""",
        elsewhere,
    )
    assert succeeded == ["own", "storage"]
    with page.expect_console_message(lambda message: "frame-src" in message.text):
        frame.evaluate("(url) => { location = url }", live_web.url)
    assert page.url == banner
    # The one request that is allowed shows that the others would have been seen.
    page.goto(f"{live_web.url}/control")
    assert set(live_web.seen) - {"/favicon.ico"} == {"/control"}


def test_escapes_and_double_slashes_survive_the_production_server(origin):
    paths = ["/a%2Fb", "/c%3Fd", "/c?d", "/100%25", "/edi%E7%E3o", "/x%25E7", "/e//f", "/e/f", "/g%20h%23%0A"]
    paths += ["/%C3%A7", "/q?u=http://b.test/%2F%E7&v=a+b", "/i%5Cj", "/k%2520l"]
    item = deposited({SITE + path: path for path in paths})
    for path in paths:
        assert get(f"{origin.url}/{item.pk}/2024/{SITE}{path}").body.decode() == path
        assert get(f"http://{item.pk}.replay.localhost:{origin.port}{path}").body.decode() == path
