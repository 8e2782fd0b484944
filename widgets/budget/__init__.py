"""The RAM and flash that the network would need as C, against a budget."""
