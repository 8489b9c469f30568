# shellcheck shell=bash
# Profiles for tests that cannot wait for a lock to win.  The digests are computed as
# docs/profile-format.md describes, so these helpers also hold that page to the program.

digest() { jq -jcS "$1" "$2" | sha256sum | cut -c1-16; }

# edit_json FILE FILTER
edit_json() {
    jq "$2" "$1" >edited.json
    mv edited.json "$1"
}

# variant DIR FILTER: the format 2 fixture, as if it had been written with other values.
variant() {
    local json=$1/profile.json
    rm -rf "$1"
    mkdir "$1"
    jq "$2" "$DATA/profile-format-2/profile.json" >"$json"
    edit_json "$json" ".id = \"$(digest '{format, arch, atomics, lock, cflags, added_flags, required_features,
        picked: (.verdict == "picked")}' "$json")\""
    edit_json "$json" ".findings_digest = \"$(digest '{id, verdict, evidence} + (.cpu | {features, misreported_features})' "$json")\""
}

# shellcheck disable=SC2034 # for the scripts that read this
PICKED='.verdict = "picked" | .evidence = "none" | .speedup = null'

# copy_fixture NAME DIR
copy_fixture() {
    rm -rf "$2"
    cp -r "$DATA/profile-format-$1" "$2"
}

# cells LOAD:ESTIMATE:HALF_WIDTH...: a filter that sets a profile's cells.
cells() {
    jq -nr '".cells = " + ($ARGS.positional | map(split(":") | (.[1:] | map(tonumber)) as [$mean, $half]
        | {scenario: .[0], workers: 2, speedup: {estimate: $mean, low: ($mean - $half), high: ($mean + $half)}}) | tojson)' --args "$@"
}
