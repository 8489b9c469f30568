#include "tuner/source/diff.h"

#include "probes/os/files.h"
#include "probes/os/process.h"
#include "probes/os/temp_directory.h"

char *
diff_texts(const char *name, const char *from, const char *to, GError **error)
{
    if (g_strcmp0(from, to) == 0)
        return g_strdup("");
    g_autofree char *old_label = from ? g_strconcat("a/", name, NULL) : g_strdup("/dev/null");
    g_autofree char *new_label = to ? g_strconcat("b/", name, NULL) : g_strdup("/dev/null");
    g_autoptr(TempDirectory) temp_directory = temp_directory_new(NULL, error);
    if (temp_directory == NULL ||
        !file_write(temp_directory->path, "old", from ? from : "", error) ||
        !file_write(temp_directory->path, "new", to ? to : "", error))
        return NULL;
    ProcessSpec spec = { .argv = STRV("diff", "-u", "--label", old_label, "--label", new_label,
                                      "old", "new"),
                         .directory = temp_directory->path,
                         .timeout_s = 60,
                         .other_success = 1 };
    return process_capture(&spec, error);
}
