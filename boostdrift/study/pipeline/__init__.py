"""From the cases of params.yaml to jobs, and from their fits to the results that DVC stores."""
