"""Runs reckon and CloudNativePG's own operator on the same manifests. bench/postgres shares the site."""
