"""The HTTP client of a lobby or dedicated server: addresses, TLS, proxies and tokens."""
