# Checks that includes point one way, as docs/architecture.md describes. Run it from the top folder.
# Each list names folders from the lowest up, with a line for each floor. A file may include its own
# folder, those before it in its list, and the shared ones. Tests may include anything.
BEGIN {
    floor("shared", "profiler/shared/", "base wire os image secrets")

    floor("app", "profiler/", "os runtime runtime/internals runtime/types capture")
    floor("app", "profiler/", "values/reading values/layouts values/views values conditions stacks events")
    floor("app", "profiler/", "calls/trees calls heap")
    floor("app", "profiler/engines/rejit/", "rewrite binding inliners reconciler probes coverage")
    floor("app", "profiler/engines/", "elt")
    floor("app", "profiler/kinds/", "loads arguments allocations contention cpu exceptions gc heap stacks requests")
    floor("app", "profiler/", "kinds chain control")

    floor("agent", "agent/", "support store symbols")
    floor("agent", "agent/", "processes sources sources/eventpipe sources/profiler")
    floor("agent", "agent/", "render methods locals conditions targets recording stacks")
    floor("agent", "agent/kinds/", "arguments trace locals allocations contention counters cpu exceptions gc heap stacks requests")
    floor("agent", "agent/", "kinds captures rules history monitoring")
    floor("agent", "", "agent api/security api/routes api/http api/client api agent/cli")
}

function floor(list, prefix, names,    count, name, i) {
    count = split(names, name, " ")
    for (i = 1; i <= count; i++) {
        list_of[prefix name[i]] = list
        height[prefix name[i]] = ++folder_count
    }
}

function folder_of(path) {
    sub(/\/[^\/]*$/, "", path)
    return path
}

function may_include(from, to) {
    return to in height && height[to] <= height[from] && (list_of[to] == list_of[from] || list_of[to] == "shared")
}

function complain(message) {
    printf "%s:%d: error: %s\n", FILENAME, FNR, message
    failed = 1
}

/^[ \t]*#[ \t]*include[ \t]*("|<(profiler|agent|api|tests)\/)/ {
    split($0, pieces, /["<>]/)
    from = folder_of(FILENAME)
    if (pieces[2] !~ /^(profiler|agent|api|tests)\// || pieces[2] ~ /\.\.\//)
        complain("name " pieces[2] " by its path from the top folder")
    else if (from ~ /^tests(\/|$)/)
        next
    else if (!(from in height))
        complain("give the folder " from " its place in .ci/includes.awk")
    else if (!may_include(from, folder_of(pieces[2])))
        complain("includes point one way, and " from " may not include " pieces[2])
}

END {
    exit failed
}
