"""The screens, and what their forms do."""
