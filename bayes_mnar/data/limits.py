"""The sizes beyond which data are refused. docs/limits.md lists them for users."""

MAX_CLASSES = 500
MAX_LEVELS = 5_000  # of one column
MAX_PARAMETERS = 2_000_000  # (levels + 2 × numeric columns) × classes
MAX_NUMBERS = 200_000_000  # cases × numeric items of a mention list, which are stored densely
MAX_DASK_CELLS = 2_000_000  # distinct rows of a Dask DataFrame
MAX_ROWS = 2**53  # the largest total of counts that a float holds exactly
