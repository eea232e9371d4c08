"""What the functions of standard and well-known libraries do. `table` gives their names in each language."""
