"""A part of a real site in memory, and the ordinary ways in which a publisher changes it."""

import re
from pathlib import Path
from posixpath import dirname, join, normpath, relpath
from random import Random

from benchmarks.checks import texts
from tests import material
from tests.sites import redirect

PAGES, LARGEST = 30, 80_000
ENTRY = "/index.html"
_LINK = re.compile(r'href="([^":#]+\.html)(#[^"]*)?"')
_ASSET = re.compile(r"""["'(]([\w./-]+\.(?:css|js|png|svg))""")


class Edition(dict):
    """Paths and what they serve, with the `rules` to harvest it by."""

    def __init__(self, name: str, random: Random) -> None:
        self.folder: Path = material.doc_site(name)
        self.random, self.rules, self.harvested = random, {}, set()
        files = sorted(path for path in self.folder.rglob("*.html") if path.stat().st_size < LARGEST)
        paths = [path for file in files if (path := f"/{file.relative_to(self.folder)}") != ENTRY]
        random.shuffle(paths)
        # Few pages of the two manuals have a picture.
        paths.sort(key=lambda path: -len(re.findall("<img|<object", (self.folder / path[1:]).read_text())))
        self.inner = paths[:5] + random.sample(paths[5:], PAGES - 5)
        self.spare = [path for path in paths if path not in self.inner]
        for path in [ENTRY, *self.inner]:
            self.publish(path)
        # Real sites have faults of long standing.
        self.append(self.inner[0], '<a href="/long-gone.html">Archive</a><img src="/long-gone.png">')

    def next(self) -> "Edition":
        following = Edition.__new__(Edition)
        following.update(self)
        following.__dict__.update(self.__dict__, rules={}, inner=list(self.inner))
        return following

    def some(self, *counts: int) -> list[str]:
        return self.random.sample(self.inner, self.random.choice(counts))

    def assets(self, *endings: str) -> list[str]:
        return sorted(path for path in self if path.endswith(endings))

    def append(self, path: str, markup: str) -> None:
        self[path] = self[path].replace("</body>", f"{markup}</body>")

    def publish(self, path: str, markup: str = "") -> None:
        """Add a page with its images and styles. Links that leave this part of the site lead nowhere."""

        def within(link: re.Match[str]) -> str:
            return link[0] if normpath(join(dirname(path), link[1])) in (ENTRY, *self.inner) else 'href="#"'

        self[path] = _LINK.sub(within, markup or (self.folder / path[1:]).read_text())
        self._copy_assets(path, self[path])
        if path != ENTRY:
            self.append(ENTRY, f'<a href="{path[1:]}">{path}</a> ')

    def unlink(self, gone: str, *, to: str = "#") -> None:
        for path in self.assets(".html"):
            if isinstance(self[path], str):
                self[path] = self[path].replace(f'href="{relpath(gone, dirname(path))}', f'href="{to}#')

    def dressed(self, title: str, text: str) -> str:
        """A page in the site's own head and navigation."""
        head = re.sub(r"<title.*?</title>", "", self[ENTRY].partition("</head>")[0], flags=re.DOTALL)
        head = re.sub(r'(href|src)="(?![#/]|http)', r'\1="/', head)
        menu = "".join(f'<li><a href="{path}">{path[1:-5]}</a>' for path in self.inner[:12])
        body = f"<ul>{menu}</ul><h1>{title}</h1><p>{text}</p><div>© The authors. All rights reserved.</div>"
        return f"{head}<title>{title} — {self.folder.parent.name}</title></head><body>{body}</body></html>"

    def _copy_assets(self, referrer: str, text: str) -> None:
        for reference in _ASSET.findall(text):
            path = join(dirname(referrer), reference)
            path = normpath(path) if ".." in path or "./" in path else path
            if path not in self and (file := self.folder / path[1:]).is_file():
                self[path] = file.read_bytes()
                if path.endswith(".css"):
                    self._copy_assets(path, file.read_text())


def pages_added(edition: Edition, counts: tuple[int, ...] = (1, 3, 6, 10)) -> None:
    for path in edition.random.sample(edition.spare, edition.random.choice(counts)):
        edition.publish(path)


def pages_removed(edition: Edition, counts: tuple[int, ...] = (1, 2, 4)) -> None:
    for path in edition.some(*counts):
        edition.unlink(path)
        edition.inner.remove(path)
        del edition[path]


def pages_edited(edition: Edition) -> None:
    share = edition.random.choice([0.1, 0.3, 0.5])

    def edited(paragraph: re.Match[str]) -> str:
        return "" if edition.random.random() < share else paragraph[0]

    for path in edition.some(1, 5, 15):
        edition[path] = re.sub(r'<p>.*?</p>|<div class="para">[^<]*</div>', edited, edition[path], flags=re.S)
        edition.append(path, "<p>This page was corrected.</p>")


def pages_moved(edition: Edition) -> None:
    for path in edition.some(1, 4, 10):
        moved = path.replace(".html", "-2.html")
        edition[moved], edition[path] = edition[path], redirect(moved, 301)
        edition.inner.remove(path)


def images_replaced(edition: Edition) -> None:
    pictures = sorted(material.doc_site("python3.11-doc").glob("_images/*.png"))
    images = edition.assets(".png", ".svg")
    for path in edition.random.sample(images, min(len(images), edition.random.choice([1, 3]))):
        edition[path] = edition.random.choice(pictures).read_bytes()
    edition.append(ENTRY, "<p>With new pictures.</p>")


def every_page_restyled(edition: Edition) -> None:
    box = edition.random.choice(["", '<form>Members: <input name="u"><input type="password"></form>'])
    for path in [ENTRY, *edition.inner]:
        edition[path] = edition[path].replace("</title>", " (revised)</title>", 1)
        edition.append(path, f"{box}<p>Built on day {edition.random.randrange(365)}.</p>")


def article_on_errors(edition: Edition) -> None:
    edition.publish("/news.html", edition.dressed(*texts.pick(texts.ARTICLES, edition.random)))


def login_page_added(edition: Edition) -> None:
    path = edition.random.choice(["/login.html", "/my-account.html", "/entrar.html", "/members.html"])
    edition.publish(path, edition.dressed("Sign in", '<input name="u"><input type="password">'))


def all_at_once(edition: Edition) -> None:
    for change in (pages_added, pages_removed, pages_edited, images_replaced, article_on_errors):
        change(edition)


SOUND = (
    pages_added,
    pages_removed,
    pages_edited,
    pages_moved,
    images_replaced,
    every_page_restyled,
    article_on_errors,
    login_page_added,
    all_at_once,
)
