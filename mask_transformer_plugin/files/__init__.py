"""Lines, tables and workbooks in and out; atomic writes; versioned folders."""
