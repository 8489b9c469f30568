#include "tuner/cli/pgo_options.h"

#include <string.h>

bool
pgo_arguments_read(PgoArguments *arguments, WorkloadChoice *choice, Training **training,
                   GError **error)
{
    g_auto(GStrv) workload = workload_options_strv(&arguments->workload);
    arguments->pgo |= arguments->training != NULL;
    if (!arguments->pgo && (workload || arguments->bolt))
        return fail_usage(error,
                          "--bolt, --train and the other options of a workload go with --pgo");
    if (arguments->training && workload && !g_str_equal(workload[0], "--no-sandbox"))
        return fail_usage(error, "%.*s has no effect with --training, as nothing is trained",
                          (int) strcspn(workload[0], "="), workload[0]);
    if (!workload_options_read(&arguments->workload, choice, error) ||
        (arguments->training && !(*training = training_open(arguments->training, error))))
        return false;
    return !arguments->bolt || *training == NULL || (*training)->has_layout ||
           fail(error,
                "\"%s\" has no counts for BOLT" HINT
                "Save a training with --bolt, or leave --bolt out.",
                arguments->training);
}
