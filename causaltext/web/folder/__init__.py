"""What the page keeps: publications, in the served folder."""
