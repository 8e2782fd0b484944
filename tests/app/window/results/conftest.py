import pytest

from support.results_page import Reader


@pytest.fixture
def reader(user):
    return Reader(user)
