# shellcheck shell=bash
# What the tests and the benchmark need, beyond the build. Source it from the top folder.
# shellcheck source=deploy/prerequisites.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/prerequisites.sh"

# shellcheck disable=SC2034 # for the scripts that source this one
test_packages=("${build_packages[@]}" libcmocka-dev binutils bsdutils bubblewrap iproute2
    mariadb-server-core mount musl musl-tools openssl procps golang-go tzdata wrk zsh)
sdks=(8 10) runtimes=(6 9)
# This version is put together from NuGet's packs, with a compiler that can emit runtime-async.
packed_version=11.0.0 packed_compiler=5.12.0
packed_major=${packed_version%%.*}

# nuget_fetch NAME/VERSION...: fetches those of the packages that the cache lacks, all in one run of
# NuGet, since each run takes seconds. The packages that they depend on are not fetched.
nuget_fetch() {
    local packages=$clrprobe_cache/nuget package name project sdk missing=()
    local -A versions=()
    for package; do
        # NuGet writes this file last, and locks the package against other processes until then.
        [[ -f $packages/${package,,}/.nupkg.metadata ]] && continue
        missing+=("$package")
        versions[${package%/*}]+="[${package#*/}];"
    done
    ((${#missing[@]} > 0)) || return 0

    say "Fetching ${missing[*]} from NuGet into $packages"
    sdk=$(dotnet_newest 'sdk/10.*') || die "NuGet needs the .NET 10 SDK, which tests/run installs"
    project=$(mktemp -d)
    cat >"$project/fetch.csproj" <<XML
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <ItemGroup>$(for name in "${!versions[@]}"; do
        printf '<PackageDownload Include="%s" Version="%s"/>' "$name" "${versions[$name]%;}"
    done)</ItemGroup>
</Project>
XML
    DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
        "${sdk%/sdk/*}/dotnet" restore "$project" --verbosity quiet --disable-build-servers \
        --packages "$packages" >&2 || true
    rm -r "$project"
    for package in "${missing[@]}"; do
        [[ -f $packages/${package,,}/.nupkg.metadata ]] || die "could not get $package from NuGet"
    done
}

# nuget_package NAME VERSION: prints the package's folder, fetching it into the cache if need be.
nuget_package() {
    nuget_fetch "$1/$2"
    printf '%s\n' "$clrprobe_cache/nuget/${1,,}/${2,,}"
}

# lay_out_runtime ROOT VERSION RID: makes ROOT an installation of .NET and ASP.NET Core from NuGet's
# runtime packs. It lacks only the `dotnet` command, which no pack has.
lay_out_runtime() {
    local root=$1 version=$2 rid=$3 framework pack
    for framework in Microsoft.NETCore.App Microsoft.AspNetCore.App; do
        pack=$(nuget_package "$framework.Runtime.$rid" "$version") || exit
        mkdir -p "$root/shared/$framework/$version"
        find "$pack/runtimes" -type f -exec cp -t "$root/shared/$framework/$version" {} +
    done
    mkdir -p "$root/host/fxr/$version"
    mv "$root/shared/Microsoft.NETCore.App/$version/libhostfxr.so" "$root/host/fxr/$version"
}

# The `dotnet` command only starts the newest hostfxr beside it, so that of .NET 10 serves. It is
# copied last, because it is what makes the folder count as an installation.
assemble_packed_dotnet() {
    local root=$clrprobe_cache/dotnet-$packed_major/lib/dotnet framework pack
    say "Putting .NET $packed_version together from NuGet's packs in $root"
    rm -rf "$root"
    lay_out_runtime "$root" "$packed_version" linux-x64
    for framework in Microsoft.NETCore.App Microsoft.AspNetCore.App; do
        pack=$(nuget_package "$framework.Ref" "$packed_version") || exit
        mkdir -p "$root/packs/$framework.Ref"
        ln -s "$pack" "$root/packs/$framework.Ref/$packed_version"
    done
    pack=$(nuget_package Microsoft.Net.Compilers.Toolset "$packed_compiler") || exit
    mkdir -p "$root/compiler/$packed_version"
    ln -s "$pack/tasks/netcore" "$root/compiler/$packed_version/Roslyn"
    cp "$(find_dotnet 10)" "$root/dotnet"
}

has_all_dotnet() {
    local major
    for major in "${sdks[@]}" "$packed_major"; do has_dotnet_sdk "$major" || return; done
    for major in "${runtimes[@]}"; do find_dotnet "$major" >/dev/null || return; done
}

require_all_dotnet() {
    local major
    for major in "${sdks[@]}"; do require_dotnet_sdk "$major"; done
    for major in "${runtimes[@]}"; do require_dotnet_runtime "$major"; done
    has_dotnet_sdk "$packed_major" || assemble_packed_dotnet
}

# The tests start servers of their own. Debian's package would also make a cluster and start it,
# unless a setting forbids that while it is installed.
require_postgresql() {
    local setting=/etc/postgresql-common/createcluster.d/clrprobe.conf as_root=() status=0
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && return
    require_packages postgresql-common
    command -v dpkg-query >/dev/null || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" install -D -m 644 /dev/stdin "$setting" <<<'create_main_cluster = false'
    (require_packages postgresql) || status=$?
    "${as_root[@]}" rm "$setting"
    return "$status"
}

has_node() {
    command -v npm && node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
        process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)'
} >/dev/null 2>&1

# Puts Node.js 20.19 or later on PATH. Debian 12's is older, so conda-forge is tried first.
require_node() {
    local conda prefix=$clrprobe_cache/node
    has_node && return
    if conda=$(command -v micromamba || command -v conda); then
        [[ -x $prefix/bin/node ]] ||
            "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge 'nodejs>=22.13' >&2
        PATH=$prefix/bin:$PATH
    else
        require_packages nodejs npm
    fi
    has_node || die "the page's tests need Node.js 20.19 or later, with npm; put it on PATH"
}

# Installs the packages of web/package-lock.json, unless that is done.
require_node_modules() {
    require_node
    cmp -s web/package-lock.json web/node_modules/.installed-lock && return
    say "Installing the page's libraries and tools with npm"
    (cd web && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2) || die "npm ci failed"
    cp web/package-lock.json web/node_modules/.installed-lock
}

require_browser() {
    command -v chromium >/dev/null || require_packages chromium
    command -v firefox-esr >/dev/null || command -v firefox >/dev/null || require_packages firefox-esr
    require_packages fonts-dejavu-core fonts-inter
    require_node_modules
}
