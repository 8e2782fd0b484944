"""The arithmetic behind judging, explaining and trying a trained network."""
