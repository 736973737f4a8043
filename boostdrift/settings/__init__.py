"""What a project declares: params.yaml and boostdrift.yaml."""
