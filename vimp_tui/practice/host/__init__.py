"""The host of one match: it admits guests, runs rounds and sends frames.

It works over any kind of link.
"""
