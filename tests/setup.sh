# shellcheck shell=bash
# Functions with which a stage asks for its tools. Each does nothing if the tool is there.

# Tools that do not come from the system's packages are kept with the build's other output.
tools=${EXACTA_TOOLS:-$PWD/target/tools}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Two stages may ask at once, and apt does not wait for the lock on its lists.
apt_get() {
    as_root flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=300 "$@"
}

need_rust() {
    [[ -d ${CARGO_HOME:-$HOME/.cargo}/bin ]] && PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    if ! command -v cargo >/dev/null; then
        echo "Rust is missing: install it from https://rustup.rs" >&2
        exit 1
    fi
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
}

# need_debian COMMAND PACKAGE...: installs the packages unless the command exists.
need_debian() {
    command -v "$1" >/dev/null && return
    shift
    if ! command -v apt-get >/dev/null; then
        echo "install your system's equivalent of these Debian packages: $*" >&2
        exit 1
    fi
    apt_get update -qq
    apt_get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_python NAME REQUIREMENT...: puts a virtual environment with these packages first on PATH.
need_python() {
    local venv=$tools/$1
    shift
    if [[ ! -f $venv/installed || $(<"$venv/installed") != "$*" ]]; then
        need_debian python3 python3 python3-venv
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
        echo "$*" >"$venv/installed"
    fi
    PATH=$venv/bin:$PATH
}

# need_crate NAME VERSION: puts a crate's command on PATH. Unoptimised, it builds much sooner.
need_crate() {
    PATH=$tools/$1/bin:$PATH
    grep -qsF "\"$1 $2 " "$tools/$1/.crates.toml" ||
        cargo install --quiet --locked --debug --config profile.dev.debug=false \
            --root "$tools/$1" "$1@$2"
}

# need_target TARGET...: the standard library for each of these Rust targets.
need_target() {
    for target; do
        [[ -d $(rustc --print target-libdir --target "$target") ]] || rustup target add "$target"
    done
}

# need_emulator: builds the stand-in for the CUDA driver, in the folder that EXACTA_EMULATOR names.
need_emulator() {
    need_debian make make
    need_debian g++ g++
    [[ -f /usr/include/boost/context/fiber.hpp ]] || need_debian "" libboost-context-dev
    export EXACTA_EMULATOR=$PWD/target/emulator
    mkdir -p "$EXACTA_EMULATOR"
    make --silent -j "$(nproc)" -C tests/emulator OUT="$EXACTA_EMULATOR"
}

# need_namespaces WHAT: ends the stage with a notice that WHAT went untested, unless it may make
# network namespaces.
need_namespaces() {
    elevate=()
    ((EUID == 0)) || elevate=(sudo --non-interactive)
    if ! "${elevate[@]}" unshare --net true 2>/dev/null; then
        cat >&2 <<NOTICE
################################################################################
SKIPPED: the network tests need Linux, and root or sudo without a password.
Nothing has tested $1 in this run.
################################################################################
NOTICE
        [[ ${CI:-} == true ]] || exit 0
        echo "With CI=true, a skip is a failure." >&2
        exit 1
    fi
    PATH=$PATH:/usr/sbin:/sbin
    need_debian ip iproute2
}

# test_as_root OPTION...: after need_namespaces, builds tests as the user and runs them as root.
test_as_root() {
    local runner
    runner=$(printf "'%s'," "${elevate[@]}" env "PATH=$PATH" timeout 600)
    cargo test --locked --config "target.'cfg(all())'.runner = [$runner]" "$@"
}
