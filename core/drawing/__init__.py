"""The drawing of a network, with no Qt: where things go, and what each gesture does to a project."""
