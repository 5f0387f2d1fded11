"""Compiled loops. Arrays in, arrays out."""
