"""The bridge and AEB nodes, and how the three nodes are started."""
