# shellcheck shell=bash
# Finds or installs what clrprobe's build, demo and tests need. Source it from bash.
# Functions print their result on standard output, and all else on standard error.

clrprobe_cache=${XDG_CACHE_HOME:-$HOME/.cache}/clrprobe
# shellcheck disable=SC2034 # for the scripts that source this one
build_packages=(gcc libc6-dev cmake ninja-build pkg-config curl ca-certificates libmicrohttpd-dev
    libgnutls28-dev libcurl4-openssl-dev libjansson-dev libssl-dev libsqlite3-dev zlib1g-dev libelf-dev
    uthash-dev)

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 1
}

# require_packages PACKAGE...: installs those of the Debian packages that are missing.
require_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; using the lists at hand."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
        die "could not install: ${missing[*]}"
}

# Prints the folder of each .NET installation, the user's own first.
dotnet_roots() {
    local host
    for host in "$(command -v dotnet)" "${DOTNET_ROOT:+$DOTNET_ROOT/dotnet}" \
        "$clrprobe_cache"/dotnet-*/lib/dotnet/dotnet; do
        if [[ -x $host ]]; then
            dirname "$(readlink -f "$host")"
        fi
    done
}

# dotnet_newest GLOB: prints the match with the highest version, in the first installation with any.
dotnet_newest() {
    local root newest
    while IFS= read -r root; do
        newest=$(cd "$root" && compgen -G "$1" | sort -V | tail -n 1) || continue
        if [[ $newest ]]; then
            printf '%s\n' "$root/$newest"
            return
        fi
    done < <(dotnet_roots)
    return 1
}

# find_dotnet MAJOR: prints the path of a `dotnet` that has this runtime, with ASP.NET Core.
find_dotnet() {
    local runtime
    runtime=$(dotnet_newest "shared/Microsoft.AspNetCore.App/$1.*") || return
    printf '%s\n' "${runtime%/shared/*}/dotnet"
}

# find_dotnet_version MAJOR: prints that runtime's full version, for `dotnet exec --fx-version`.
find_dotnet_version() {
    local runtime
    runtime=$(dotnet_newest "shared/Microsoft.AspNetCore.App/$1.*") || return
    printf '%s\n' "${runtime##*/}"
}

# find_dotnet_references MAJOR FRAMEWORK: prints the folder of its reference assemblies.
find_dotnet_references() {
    dotnet_newest "packs/$2.Ref/$1.*/ref/net$1.0"
}

# find_dotnet_compiler MAJOR: prints the csc.dll of the newest SDK, which must be MAJOR or later.
# Failing that, it is the one that the tests put beside a runtime which they made from NuGet's packs.
find_dotnet_compiler() {
    local major
    for ((major = 20; major >= $1; major--)); do
        dotnet_newest "sdk/$major.*/Roslyn/bincore/csc.dll" && return
    done
    dotnet_newest "compiler/$1.*/Roslyn/bincore/csc.dll"
}

# has_dotnet_sdk MAJOR: whether apps for this version, web apps included, can be built and run.
has_dotnet_sdk() {
    find_dotnet "$1" && find_dotnet_compiler "$1" &&
        find_dotnet_references "$1" Microsoft.NETCore.App &&
        find_dotnet_references "$1" Microsoft.AspNetCore.App
} >/dev/null

# fetch_dotnet MAJOR runtime|sdk: installs it in the cache, in conda's layout whatever the source.
fetch_dotnet() {
    local major=$1 part=$2 prefix=$clrprobe_cache/dotnet-$1 conda
    if conda=$(command -v micromamba || command -v conda); then
        local verb=create package=dotnet-aspnetcore
        [[ -d $prefix/conda-meta ]] && verb=install
        [[ $part == sdk ]] && package=dotnet
        say "Installing the .NET $major $part from conda-forge in $prefix"
        "$conda" "$verb" -y -q -p "$prefix" --override-channels -c conda-forge "$package=$major" >&2
    else
        local script=$clrprobe_cache/dotnet-install.sh
        local options=(--channel "$major.0" --install-dir "$prefix/lib/dotnet" --no-path)
        [[ $part == runtime ]] && options+=(--runtime aspnetcore)
        say "Installing the .NET $major $part with Microsoft's install script in $prefix"
        mkdir -p "$clrprobe_cache" &&
            curl -fsSL -o "$script" https://dot.net/v1/dotnet-install.sh &&
            bash "$script" "${options[@]}" >&2
    fi || die "could not install the .NET $major $part; install it yourself and put dotnet on PATH"
}

require_dotnet_runtime() {
    find_dotnet "$1" >/dev/null || fetch_dotnet "$1" runtime
}

require_dotnet_sdk() {
    has_dotnet_sdk "$1" || fetch_dotnet "$1" sdk
}

# find_promtool: prints its path, or else where require_promtool will put it.
find_promtool() {
    command -v promtool || printf '%s\n' "$clrprobe_cache/promtool"
}

# The package is only unpacked, as installing it would start a Prometheus server.
require_promtool() {
    [[ -x $(find_promtool) ]] && return
    say "Unpacking promtool from its Debian package in $clrprobe_cache"
    mkdir -p "$clrprobe_cache"
    (
        cd "$(mktemp -d)" || exit
        trap 'rm -r "$PWD"' EXIT
        { apt-get download -qq promtool || apt-get download -qq prometheus; } 2>/dev/null &&
            dpkg-deb -x ./*.deb . && mv usr/bin/promtool "$clrprobe_cache"
    ) || die "could not get promtool; run apt-get update, or put promtool on PATH"
}
