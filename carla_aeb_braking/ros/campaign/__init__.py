"""``--policy ros``: a campaign's runs, played against the user's own nodes."""
