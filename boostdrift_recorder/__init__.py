"""Records the models that a team's command fits, and fits or loads them again.

This package runs inside the team's own Python, which may be 3.8 and may hold any release of the
model libraries. It imports only the standard library, NumPy and `boostdrift_cloudpickle`. It
reaches any other library only once the command, or a file that the command wrote, asks for it.

    watch/     hooks that run inside the command and write the recording
    replay.py  what a worker does with a recording
    models/    one way to describe, predict with and fit again a model of any library
    data/      one way to slice, summarise and store a table of any library
"""
