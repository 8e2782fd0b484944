"""The live views: curves, weights and outputs."""
