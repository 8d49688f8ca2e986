"""Where the ego may drive next, and how far along those paths things are."""
