"""How well a trained model follows its control, and what that costs its text."""
