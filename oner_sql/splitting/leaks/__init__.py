"""The signs in a column's histogram that it gives the answer away."""
