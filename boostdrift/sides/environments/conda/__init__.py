"""Conda environments: a layer of Conda packages, with pip's packages on top of it.

The Conda layer takes the place of the interpreter, so the pip layer is read, resolved and moved by
the same code as any other lock.
"""
