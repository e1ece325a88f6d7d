#!/bin/sh
# Install Pango if it is missing, or print the command that would.
# It never fails: without it, mkreport still writes HTML and JSON, and says what is missing.
python=${1:-python3}

"$python" - <<'PYTHON' && exit 0
import ctypes.util, sys
names = ("pango-1.0", "pangoft2-1.0")
sys.exit(not all(ctypes.util.find_library(name) for name in names))
PYTHON

has() { command -v "$1" >/dev/null 2>&1; }

if has apt-get; then
    install="apt-get update -qq && apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0"
    # It makes PDFs faster, and older systems such as Ubuntu 22.04 have no such package.
    install="$install && { apt-get install -y -qq libharfbuzz-subset0 2>/dev/null || true; }"
elif has dnf; then
    install="dnf install -y pango"
elif has apk; then
    install="apk add pango font-dejavu"
elif has pacman; then
    install="pacman -S --needed --noconfirm pango"
elif has brew; then
    brew list pango >/dev/null 2>&1 || brew install pango || echo "For PDFs, run: brew install pango" >&2
    exit 0
else
    echo "For PDFs, install Pango with your system's package manager." >&2
    exit 0
fi

if [ "$(id -u)" = 0 ]; then
    DEBIAN_FRONTEND=noninteractive sh -c "$install" && exit 0
elif has sudo && sudo -n true 2>/dev/null; then
    sudo -n env DEBIAN_FRONTEND=noninteractive sh -c "$install" && exit 0
fi
echo "Pango is missing. For PDFs, run: sudo sh -c '$install'" >&2
