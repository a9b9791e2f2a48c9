# shellcheck shell=bash
# What a cross-build for arm64 needs, and what runs its programs. Source it from the top folder.
# shellcheck source=tests/prerequisites.sh
source "$(dirname "${BASH_SOURCE[0]}")/../prerequisites.sh"

arm64_cache=$clrprobe_cache/arm64
sysroot=$arm64_cache/sysroot

# The libraries are only unpacked, with an apt state of their own, so that the machine's packages
# and its list of architectures stay as they are.
require_sysroot() {
    local state=$arm64_cache/apt package link wanted=(libcmocka-dev libstdc++6 musl)
    for package in "${build_packages[@]}"; do
        [[ $package == *-dev ]] && wanted+=("$package")
    done
    [[ $(cat "$sysroot/packages" 2>/dev/null) == "${wanted[*]}" ]] && return

    say "Unpacking Debian's libraries for arm64 in $sysroot"
    rm -rf "$state" "$sysroot"
    mkdir -p "$state"/{lists,archives}/partial "$state/root" "$sysroot/usr"
    touch "$state/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o Acquire::Languages=none -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2 || say "apt-get update failed; using the lists at hand."
    "${apt[@]}" install -y --download-only --no-install-recommends "${wanted[@]}" >&2 ||
        die "could not get the libraries for arm64; apt's sources must have that architecture"
    printf '%s\0' "$state"/archives/*.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb -x {} "$state/root"

    # qemu looks for each path here first, so nothing but libraries may be found.
    mv "$state"/root/usr/{lib,include} "$sysroot/usr"
    [[ -d $state/root/lib ]] && cp -a "$state/root/lib/." "$sysroot/usr/lib"
    ln -s usr/lib "$sysroot/lib"
    find "$sysroot" -type l -lname '/*' | while IFS= read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    rm -rf "$state"
    printf '%s\n' "${wanted[*]}" >"$sysroot/packages"
}

# require_arm64_dotnet VERSION: lays that runtime out, and gives it a `dotnet` command.
require_arm64_dotnet() {
    local root=$arm64_cache/dotnet-$1
    local hostfxr=$root/host/fxr/$1
    if [[ ! -f $hostfxr/libhostfxr.so ]]; then
        nuget_fetch Microsoft.{NETCore,AspNetCore}.App.Runtime.linux-arm64/"$1"
        lay_out_runtime "$root" "$1" linux-arm64
    fi
    aarch64-linux-gnu-gcc -D_GNU_SOURCE tests/musl/dotnet.c tests/arm64/clone_stand_in.c \
        -o "$root/dotnet" "$hostfxr/libhostfxr.so" -rdynamic -Wl,-rpath,"$hostfxr"
}
