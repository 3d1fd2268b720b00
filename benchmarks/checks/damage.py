"""Ways in which an edition goes wrong. Each draws its strength and wording at random."""

from benchmarks.checks import editions, texts
from benchmarks.checks.editions import ENTRY, Edition
from tests.items import Page
from tests.sites import redirect


def images_missing(edition: Edition) -> None:
    _lose(edition, [path for path in edition.assets(".png", ".svg") if path in edition.harvested])


def styles_missing(edition: Edition) -> None:
    _lose(edition, [path for path in edition.assets(".css") if path in edition.harvested])


def links_broken(edition: Edition) -> None:
    for path in edition.some(1, 2, 4, 10):
        edition[path] = Page("No", edition.random.choice([403, 404, 404, 410, 500]))


def limit_hit(edition: Edition) -> None:
    edition.rules["max_files"] = int(len(edition.harvested) * edition.random.uniform(0.3, 0.85))


def section_lost(edition: Edition) -> None:
    editions.pages_removed(edition, (15, 20, 27))


def flooded(edition: Edition) -> None:
    for number in range(int(len(edition.harvested) * edition.random.uniform(1.2, 2))):
        page = edition.dressed(f"Cheap watches, offer {number}", f"Buy watch number {number}. " * 40)
        edition.publish(f"/offer-{number}.html", page)


def entry_error(edition: Edition) -> None:
    _stand_in(edition, [ENTRY], texts.ERRORS)


def entry_login(edition: Edition) -> None:
    _stand_in(edition, [ENTRY], texts.LOGINS)


def entry_parked(edition: Edition) -> None:
    _stand_in(edition, [ENTRY], texts.PARKED)


def inner_errors(edition: Edition) -> None:
    _stand_in(edition, edition.some(1, 1, 2, 5, 12), texts.ERRORS)


def inner_logins(edition: Edition) -> None:
    paths = edition.some(1, 1, 2, 5, 12)
    if edition.random.random() < 0.5:
        _stand_in(edition, paths, texts.LOGINS)
    else:
        _stand_in(edition, ["/login.html"], texts.LOGINS)
        edition.update({path: redirect(f"/login.html?next={path}") for path in paths})


def bot_challenge(edition: Edition) -> None:
    _stand_in(edition, edition.some(1, 3, 12), texts.CHALLENGES)


def new_pages_are_errors(edition: Edition) -> None:
    """No earlier page to compare with: only the wording, or their number, can tell."""
    paths = [f"/article-{number}.html" for number in range(edition.random.choice([1, 3, 8]))]
    edition.append(ENTRY, "".join(f'<a href="{path}">New</a>' for path in paths))
    _stand_in(edition, paths, texts.ERRORS)


def pages_cut_short(edition: Edition) -> None:
    for path in edition.some(1, 3, 10):
        edition[path] = edition[path][: int(len(edition[path]) * edition.random.choice([0, 0.3, 0.7]))]


def _lose(edition: Edition, paths: list[str]) -> None:
    answer = edition.random.choice(
        [
            Page("No", 404),
            Page("No", 403),
            Page("<html><p>Hello</html>", headers={"Content-Type": "text/html"}),
        ]
    )
    count = max(1, int(len(paths) * edition.random.choice([0, 0.3, 1])))
    edition.update(dict.fromkeys(edition.random.sample(paths, count), answer))


def _stand_in(edition: Edition, paths: list[str], wordings: list[tuple[str, str]]) -> None:
    title, text = texts.pick(wordings, edition.random)
    dressed, echoes = edition.random.random() < 0.5, edition.random.random() < 0.5
    for path in paths:
        body = f"{text} <small>{path}</small>" if echoes else text
        bare = f"<html><meta charset=utf-8><title>{title}</title><body><p>{body}</p></body></html>"
        edition[path] = edition.dressed(title, body) if dressed else bare


# Each with the findings that name it rightly. Any of the checks on stand-ins may speak for another.
_STAND_INS = {"error-page", "login-page", "parked-page", "challenge-page", "collapsed-page", "alike-pages"}
DAMAGE = {
    images_missing: {"missing-images"},
    styles_missing: {"missing-styles"},
    links_broken: {"broken-links"},
    limit_hit: {"limit"},
    section_lost: {"smaller"},
    flooded: {"larger"},
    **dict.fromkeys((entry_error, entry_login, entry_parked, inner_errors, inner_logins), _STAND_INS),
    **dict.fromkeys((bot_challenge, new_pages_are_errors, pages_cut_short), _STAND_INS),
}
