"""What a spec says about a draft: its expected change, the reasons, and the edits worth most."""
