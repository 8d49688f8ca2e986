"""What a client can change about the map: its objects, its street lamps, and debug shapes."""
