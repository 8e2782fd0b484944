"""A network as the source of a PyTorch module. Nothing here imports PyTorch."""
