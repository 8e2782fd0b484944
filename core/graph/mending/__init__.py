"""Ideas for mending each cause of problem. `graph.fixes` tries them, and offers those that work."""
