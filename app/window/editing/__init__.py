"""Drawing the network."""
