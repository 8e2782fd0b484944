"""What is wrong with the network and how to mend it, and what each layer costs."""
