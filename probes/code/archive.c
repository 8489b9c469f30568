#include "probes/code/archive.h"

#include <ar.h>
#include <string.h>

/* "/" and "/SYM64/" index the symbols, and "//" holds long names, to which "/123" refers. */
static bool
is_table(const struct ar_hdr *header)
{
    return header->ar_name[0] == '/' && !g_ascii_isdigit(header->ar_name[1]);
}

GPtrArray *
archive_members(GBytes *archive, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(archive, &size);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify) g_bytes_unref);
    for (size_t at = SARMAG; at < size;) {
        struct ar_hdr header;
        if (size - at < sizeof header)
            return fail_null(error, "the archive is cut short");
        memcpy(&header, data + at, sizeof header);
        at += sizeof header;

        g_autofree char *digits = g_strndup(header.ar_size, sizeof header.ar_size);
        guint64 length;
        if (!g_ascii_string_to_unsigned(g_strchomp(digits), 10, 0, size - at, &length, NULL))
            return fail_null(error, "the archive is cut short or damaged");
        if (!is_table(&header))
            g_ptr_array_add(members, g_bytes_new_from_bytes(archive, at, length));
        at += length + length % 2; /* members begin at even offsets */
    }
    return g_steal_pointer(&members);
}

GBytes *
archive_of(const GPtrArray *members)
{
    GString *archive = g_string_new(ARMAG);
    for (guint i = 0; i < members->len; i++) {
        size_t length;
        const char *data = g_bytes_get_data(members->pdata[i], &length);
        /* The fields of struct ar_hdr: name, date, owner, group, mode and size. */
        g_string_append_printf(archive, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, "member.o/", 0, 0, 0,
                               644, length);
        g_string_append_len(archive, data, (gssize) length);
        if (length % 2)
            g_string_append_c(archive, '\n');
    }
    return g_string_free_to_bytes(archive);
}
