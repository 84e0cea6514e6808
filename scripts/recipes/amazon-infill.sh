source "$(dirname "${BASH_SOURCE[0]}")/common/infill.sh"
warmup=(--max-update 300 --save-interval-updates 300)
