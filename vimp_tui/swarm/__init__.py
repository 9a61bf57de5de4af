"""Many bots, and a verdict on the server that they played on."""
