"""Starting from a network that was trained elsewhere, and training only its end."""
