"""Many runs: searches over settings, and cross-validation."""
