/*
 * rpm_training.c - where a spec's %build trains the server.
 *
 * Training comes last, after make.  But the heading that ends %build may be
 * inside an %if, as may make itself, so each branch is followed to its own end.
 * One that makes only the client libraries is not trained.
 */
#include "tuner/package/spec.h"

/* make, %make_build or %{__make}, unless -C names a directory that does not hold the server. */
#define MAKES_SERVER                                                                               \
    "(?!%(el)?if)[^#]*?(?<![a-z.-])g?make(?![a-z])"                                                \
    "(?!.*\\s-C\\s*(?!(\\./)?(\\.|src|src/backend)/?(\\s|$))\\S)"

typedef struct {
    Spec *spec;
    int location_count;
} Walk;

/* The %else or %endif that ends the branch which this line opens. */
static int
branch_end(const Spec *spec, int opening)
{
    int end = opening + 1, depth = spec->lines[end].depth;
    while (spec->lines[end].depth > depth ||
           (spec->lines[end].kind != SPEC_ELSE && spec->lines[end].kind != SPEC_ENDIF))
        end++;
    return end;
}

static int
find_endif(const Spec *spec, int line)
{
    while (spec->lines[line].kind != SPEC_ENDIF)
        line = branch_end(spec, line);
    return line;
}

/* Where %build ends among these lines: at a heading, or at the %if that holds one. */
static int
find_exit(const Spec *spec, int from, int to)
{
    int exit = MIN(spec_next_heading(spec, from), to);
    while (spec->lines[exit].depth > spec->lines[from].depth)
        exit--;
    return exit;
}

/* Whether some branch of this %if runs make before it leaves %build. */
static bool
branches_make(const Spec *spec, int line)
{
    for (int end; spec->lines[line].kind != SPEC_ENDIF; line = end) {
        end = branch_end(spec, line);
        int exit = find_exit(spec, line + 1, end);
        if (spec_find(spec, line + 1, exit, MAKES_SERVER) >= 0 ||
            (exit < end && spec->lines[exit].kind == SPEC_IF && branches_make(spec, exit)))
            return true;
    }
    return false;
}

/* `made` tells whether make has run before these lines. */
static bool
train_after(Walk *walk, int from, int to, bool made, GError **error)
{
    Spec *spec = walk->spec;
    int exit = find_exit(spec, from, to);
    made |= spec_find(spec, from, exit, MAKES_SERVER) >= 0;
    if (exit == to || spec->lines[exit].kind != SPEC_IF || !branches_make(spec, exit)) {
        walk->location_count += made;
        return !made || spec_insert(spec, exit, "spec_pgo", NULL, error);
    }
    if (made && branch_end(spec, exit) == find_endif(spec, exit))
        return fail(error,
                    "the %%if on line %d both runs make and ends %%build, so training has no place "
                    "when it is false" HINT "Add an empty %%else to it.",
                    spec->lines[exit].number);
    for (int line = exit; spec->lines[line].kind != SPEC_ENDIF; line = branch_end(spec, line))
        if (!train_after(walk, line + 1, branch_end(spec, line), made, error))
            return false;
    return true;
}

bool
spec_add_training(Spec *spec, int build, GError **error)
{
    Walk walk = { spec, 0 };
    if (!train_after(&walk, build + 1, spec->count, false, error))
        return false;
    return walk.location_count > 0 ||
           fail(error, "its %%build does not run make for the server, so --pgo has none to train");
}
