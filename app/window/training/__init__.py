"""Training from the window: the worker thread, its controls, and what feeds the views."""
