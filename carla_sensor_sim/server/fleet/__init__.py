"""What the server keeps about vehicles: signs passed, friction triggers, and fittings."""
