"""The frozen libraries: one folder for each format version, with a database and a storage root."""

import json
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

HERE = Path(__file__).parent
FOLDERS = sorted(HERE.glob("[0-9]*"))
# Stands in the SQL for the folder that the library is opened in.
PLACE = "/srv/frozen"


def expected(folder):
    return json.loads((folder / "answers.json").read_text())


@contextmanager
def connected(**changes):
    """To another database than the tests' own."""
    before = dict(connection.settings_dict)
    connection.close()
    connection.settings_dict.update(changes)
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict.update(before)
