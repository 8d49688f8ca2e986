"""What the client's crowd needs of a server: a navigation mesh, and walkers that go where it says."""
