"""The Results page, and its panes."""
