# shellcheck shell=bash disable=SC2154 # setup.sh sets $tools
# The emulator and the log decoder, which firmware/qemu expects on PATH.

need_qemu_arm() {
    PATH=$PATH:$tools/qemu/usr/bin
    command -v qemu-system-arm >/dev/null && return
    need_debian apt-get qemu-system-arm

    # Installing QEMU would remove a qemu-utils of another version. So apt installs only the
    # libraries, and QEMU itself is unpacked among the tools.
    local libraries
    apt_get update -qq
    mapfile -t libraries < <(apt-get install --simulate --no-install-recommends qemu-system-arm |
        awk '$1 == "Inst" && $2 !~ /^qemu/ { print $2 }')
    need_debian qemu-system-arm "${libraries[@]}"
    mkdir -p "$tools/qemu"
    (cd "$tools/qemu" && apt-get download -qq qemu-system-arm && dpkg -x ./*.deb . && rm ./*.deb)
}

need_defmt_print() {
    need_crate defmt-print 1.2.0
}
