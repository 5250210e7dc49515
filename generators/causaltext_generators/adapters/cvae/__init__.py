"""The conditional variational autoencoder, in its baseline, metric-guided and causal variants."""
