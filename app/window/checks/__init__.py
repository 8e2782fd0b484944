"""Questions that the user can put to a network: are its gradients right, and are its weights those of another."""
