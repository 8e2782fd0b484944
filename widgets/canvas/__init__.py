"""Where the network is drawn."""
