"""Arrays in, estimates out. Knows nothing about text."""
