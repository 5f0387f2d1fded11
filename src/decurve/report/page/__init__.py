"""The report as one HTML file: Python gathers the numbers, and the modules in `scripts/` draw them.

`run_page` writes the page of runs, and `network_page` that of a network.
"""
