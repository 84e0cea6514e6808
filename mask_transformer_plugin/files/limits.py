"""How much input is read. Each limit is far above real use, and keeps a wrong file from filling memory."""

LONGEST_LINE = 1_000_000  # characters, in a line or in a table's row
LARGEST_FILE = 1 << 30  # bytes once unpacked, of a file that is held in memory
MOST_LINES = 20_000_000  # of such a file
LARGEST_WORKBOOK = 256 << 20  # bytes once unpacked
MOST_CELLS = 20_000_000  # of a sheet, with the empty ones before each row's last
