"""The Results page's panes for a network that finds boxes."""
