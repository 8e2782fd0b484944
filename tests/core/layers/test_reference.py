import runpy
from pathlib import Path

from layerloom.core.training.settings import TrainingSettings

ROOT = Path(__file__).parents[3]


def test_the_page_of_layers_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "make_layer_docs.py"))
    assert tool["DESTINATION"].read_text(encoding="utf-8") == tool["page"](), "run tools/make_layer_docs.py"


def test_the_page_on_training_has_every_setting_and_choice():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    for field in TrainingSettings.fields():
        assert f"| `{field.name}` | {field.format(field.default)} |" in page
        assert all(f"`{word}`" in page for word in field.words)
