source "$(dirname "${BASH_SOURCE[0]}")/common/infill.sh"
