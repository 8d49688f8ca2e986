"""Each command's flags, apart from its code, so that ``--help`` imports no library.

A module has ``SUMMARY``, ``add_flags``, ``OUT``, the default of ``--out``, and ``claim``, which holds that.
"""
