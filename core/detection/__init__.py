"""Scoring what a detector finds, and handing it over."""
