"""The panel that edits the selected layer, or the data and the training."""
