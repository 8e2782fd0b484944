"""Templates, sample data and the icon."""
