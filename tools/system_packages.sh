#!/bin/sh
# Installs the system packages of the given groups where it may, and otherwise names them.
# Usage: system_packages.sh [venv] [window] [tests] [embedded]
set -eu

# On macOS and Windows, Qt's wheel holds all that it needs.
[ "$(uname)" = Linux ] || exit 0

# A Debian package, and the library or program that shows that it, or another system's equal, is there.
needs() {
    case $1 in
    venv) echo python3-venv:ensurepip ;;
    window) echo libegl1:libEGL.so.1 libgl1:libGL.so.1 libglib2.0-0:libglib-2.0.so.0 libdbus-1-3:libdbus-1.so.3 \
        libfontconfig1:libfontconfig.so.1 fonts-dejavu-core:fonts libxkbcommon0:libxkbcommon.so.0 \
        libxkbcommon-x11-0:libxkbcommon-x11.so.0 libx11-xcb1:libX11-xcb.so.1 libxcb-cursor0:libxcb-cursor.so.0 \
        libxcb-icccm4:libxcb-icccm.so.4 libxcb-image0:libxcb-image.so.0 libxcb-keysyms1:libxcb-keysyms.so.1 \
        libxcb-randr0:libxcb-randr.so.0 libxcb-render-util0:libxcb-render-util.so.0 libxcb-shape0:libxcb-shape.so.0 \
        libxcb-sync1:libxcb-sync.so.1 libxcb-xfixes0:libxcb-xfixes.so.0 libxcb-xkb1:libxcb-xkb.so.1 ;;
    tests) echo xvfb:Xvfb xauth:xauth xdotool:xdotool openbox:openbox graphviz:dot gcc:gcc libc6-dev:/usr/include/math.h \
        libonnx-testdata:/usr/share/libonnx-testdata ;;
    embedded) echo gcc-arm-none-eabi:arm-none-eabi-gcc libnewlib-arm-none-eabi:/usr/include/newlib/math.h \
        qemu-system-arm:qemu-system-arm ;;
    *) echo "There is no group of packages named $1." >&2 && exit 2 ;;
    esac
}

libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null || true)

is_present() {
    case $1 in
    ensurepip) python3 -c 'import ensurepip' 2>/dev/null ;;
    fonts) [ -n "$(find /usr/share/fonts -name '*.[ot]tf' 2>/dev/null | head -n 1)" ] ;;
    /*) [ -e "$1" ] ;;
    *.so.*) echo "$libraries" | grep -qF "$1 " ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

missing=
for group in "$@"; do
    wanted=$(needs "$group")
    for need in $wanted; do
        is_present "${need#*:}" || missing="$missing ${need%%:*}"
    done
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Layerloom needs your system's equals of these Debian packages:$missing" >&2
    exit 0
fi

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if $as_root true 2>/dev/null; then
    echo "Installing system packages:$missing"
    $as_root apt-get update -qq || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null && exit 0
fi
echo "Layerloom needs some system packages. Install them with:" >&2
echo "    sudo apt-get install$missing" >&2
