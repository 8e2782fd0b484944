"""Training, and running a trained network."""
