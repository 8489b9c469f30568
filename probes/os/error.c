#include "probes/os/error.h"

bool
error_append(GError **error, const char *format, ...)
{
    if (error == NULL || *error == NULL)
        return false;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *addition = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = (*error)->message;
    (*error)->message = g_strconcat(message, addition, NULL);
    return false;
}
