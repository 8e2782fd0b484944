"""A network as a few coarse operations, which every engine implements."""
