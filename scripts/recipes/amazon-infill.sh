source "$(dirname "${BASH_SOURCE[0]}")/common/infill.sh"
warmup=(--warmup-updates 0 --max-update 300 --save-interval-updates 300)
