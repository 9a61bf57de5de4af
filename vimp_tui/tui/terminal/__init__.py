"""The terminal itself: what it can show, writing to it, job control, and the apps' base."""
