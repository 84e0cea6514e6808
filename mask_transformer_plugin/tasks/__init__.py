"""The task, its defaults and its validation. fairseq imports every module here for --user-dir."""
