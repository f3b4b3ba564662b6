"""Checks and tables that are functions of a fit."""
