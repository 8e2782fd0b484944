"""The arithmetic of boxes in plain NumPy: proposals, targets for the detection losses, and what a detector found."""
