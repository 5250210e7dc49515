"""The context regularizer in its original use: translating with the previous sentence."""
