"""The fuzzer: it plays many local matches, and gives each fault as a small scenario.

recipe → `SearchMatch` → faults → confirm and shrink → findings
"""
