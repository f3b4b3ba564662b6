"""Sampling, fitted models and their files."""
