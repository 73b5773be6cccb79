"""Real PostgreSQL under CloudNativePG's real instance manager, with a pod runner in place of a kubelet."""
