"""Taking the network away, in any format."""
