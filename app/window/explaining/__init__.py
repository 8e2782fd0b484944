"""What the window says about the network, and how it mends it."""
