"""How close a mask is to the truth."""
