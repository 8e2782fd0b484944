import numpy as np
import pytest

from layerloom.core.data.saved_predictions import holds_predictions
from layerloom.core.formats.predictions import Predictions, write_predictions


@pytest.mark.parametrize("outputs", [["output"], ["kind", "size"], ['say "a, b"', "size"]])
def test_predictions_are_known_also_once_a_spreadsheet_has_saved_them(outputs, tmp_path):
    path = tmp_path / "answers.csv"
    write_predictions(path, Predictions(["a.png"], dict.fromkeys(outputs, np.ones((1, 1))), {}))
    assert holds_predictions(path)
    path.write_text(path.read_text("utf-8"), "utf-8-sig")
    assert holds_predictions(path)


def test_labels_whose_first_column_is_called_input_are_not_predictions(tmp_path):
    (tmp_path / "labels.csv").write_text("input,label\na.png,cat\n")
    assert not holds_predictions(tmp_path / "labels.csv") and not holds_predictions(tmp_path / "absent.csv")
