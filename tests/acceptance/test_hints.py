import pytest

from layerloom.core import from_template
from layerloom.core.data.loading import load_recipe
from layerloom.core.model import Model, input_shapes, plan_run
from layerloom.core.templates import template_names
from support.sessions import go, open_session

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("name", template_names())
def test_a_template_on_its_own_data_raises_no_false_alarm(name, tmp_path):
    project = from_template(name)
    project, data, _ = plan_run(
        Model(project), load_recipe(project.data, input_shapes=input_shapes(project)), {}, False
    )
    with open_session(project, tmp_path, data=data) as session:
        go(session)
        assert list(session.take_hints()) == []
