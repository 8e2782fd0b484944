"""What every export format shares: its record, what it takes and gives, and the proof that it is right."""
