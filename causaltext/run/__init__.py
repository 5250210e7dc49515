"""What a run is: the arrays that were compared, and what was found."""
