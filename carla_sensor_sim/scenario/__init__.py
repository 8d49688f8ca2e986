"""Scenes: scripted actors, the test driver, and the files that describe them."""
