"""The DVC pipeline and its declared cases: plans, fitting, adapters and probes."""
