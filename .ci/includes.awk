# Checks that includes point one way, as docs/architecture.md describes. Run it from the top folder.
# A file belongs to the first part below that its path matches, and may include the parts named.
BEGIN {
    shared = "base wire image secrets"
    part("tests", "^tests/", shared " profiler agent api cli")
    part("cli", "^agent/cli/", shared " agent api")
    part("api", "^api/", shared " agent")
    part("agent", "^agent/", shared)
    part("base", "^profiler/shared/base/", "")
    part("wire", "^profiler/shared/wire/", "base")
    part("image", "^profiler/shared/image/", "base")
    part("secrets", "^profiler/shared/secrets/", "base image")
    part("profiler", "^profiler/", shared)
}

function part(name, pattern, others) {
    names[++part_count] = name
    patterns[name] = pattern
    allowed[name] = " " name " " others " "
}

function part_of(path,    i) {
    for (i = 1; i <= part_count; i++) {
        if (path ~ patterns[names[i]])
            return names[i]
    }
    return ""
}

function complain(message) {
    printf "%s:%d: error: %s\n", FILENAME, FNR, message
    failed = 1
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, pieces, /["<>]/)
    from = part_of(FILENAME)
    to = part_of(pieces[2])
    if (pieces[2] ~ /\.\.\// || (to == "" && $0 ~ /include[ \t]*"/))
        complain("name " pieces[2] " by its path from the top folder")
    else if (to != "" && !index(allowed[from], " " to " "))
        complain("includes point one way, and " from " may not include " to " (" pieces[2] ")")
}

END {
    exit failed
}
