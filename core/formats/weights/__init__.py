"""Weight files from other programs, and matching them to a network."""
