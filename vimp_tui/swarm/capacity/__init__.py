"""`swarm --find-capacity`: the search for the most bots that a server holds, and for its limit."""
