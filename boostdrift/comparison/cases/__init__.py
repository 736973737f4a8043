"""Cases, declared in settings or recorded from a command, that can be fitted on chosen rows."""
