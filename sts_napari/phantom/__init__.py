"""Simulated jaws and scans with known teeth: for training, the demo and the tests."""
