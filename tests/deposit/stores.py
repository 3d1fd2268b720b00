import json

import ocfl

from deposit.permanent import repository


def assert_valid_ocfl(path=None, *, objects=None):
    """By ocfl-py, digests included. A warning counts as a failure."""
    store = ocfl.StorageRoot(root=str(path or repository.root().path))
    valid = store.validate(validate_objects=True, check_digests=True, log_warnings=True)
    assert (valid, str(store.log), store.errors) == (True, "", [])
    assert store.good_objects == store.num_objects == (objects or store.num_objects) > 0
    for folder, identifier in store.list_objects():
        assert folder == store.object_path(identifier)


def stored_json(subject, name):
    return json.loads(repository.root().content_path(subject.pk.urn, name).read_bytes())
