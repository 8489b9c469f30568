#!/bin/bash
# The check of includes that CI runs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

copy_source() { cp -r "$SOURCE"/{docs,kernels,probes,tuner} .; }

test_source_follows_the_table() { "$SOURCE/.ci/layers"; }

test_include_cycle_fails() {
    copy_source
    echo '#include "probes/os/temp_directory.h"' >>probes/os/paths.c
    assert_status 1 "$SOURCE/.ci/layers" .
    assert_contains err probes/os/temp_directory
}

test_include_cycle_in_the_harness_fails() {
    copy_source
    echo '#include "worker_pool.h"' >>kernels/harness/clock.c
    assert_status 1 "$SOURCE/.ci/layers" .
    assert_contains err kernels/harness/clock
}

test_include_of_a_lower_row_fails() {
    copy_source
    echo '#include "tuner/workload/scripts.h"' >>tuner/source/diff.c
    assert_status 123 "$SOURCE/.ci/layers" .
    assert_contains err 'below it in the table'
}

run_tests
