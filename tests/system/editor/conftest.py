import pytest
from support.desk import Desk


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.use_checkout_server()
    return desk
