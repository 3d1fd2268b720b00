from deposit.captures import open_capture
from tests import items


def test_a_deposited_item_reads_back_from_the_permanent_repository(db):
    item = items.deposited({"http://example.org/": "<p>Olá"})
    with open_capture(item.elements.get()) as capture:
        assert capture.read(100) == "<p>Olá".encode()
