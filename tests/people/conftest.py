import pytest
from django.test import Client

from deposit.people.roles import Role
from tests.people.cast import person


@pytest.fixture
def administrator(db):
    return person("rosa", Role.ADMINISTRATOR)


@pytest.fixture
def boss(administrator):
    client = Client()
    client.force_login(administrator)
    return client
