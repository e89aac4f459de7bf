"""The reference: Gaussian mathematics in numpy and scipy."""
