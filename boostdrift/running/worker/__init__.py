"""The process in which a job runs.

A team's environment may be as old as Python 3.8 and hold nothing but NumPy, so this package and the
two modules of `support` that it imports need no more than that.
"""
