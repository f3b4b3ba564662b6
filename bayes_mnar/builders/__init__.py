"""Specifications that turn a dataset into a PyMC model."""
