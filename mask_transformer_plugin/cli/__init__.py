"""The `mask-transformer` command. Each command imports its heavy modules only when it runs."""
