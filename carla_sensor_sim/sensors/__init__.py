"""The sensors, their attributes and noise, and the manager that ticks them."""
