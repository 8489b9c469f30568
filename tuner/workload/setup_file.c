#include "tuner/workload/setup_file.h"

#include <archive.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/paths.h"

constexpr int HEAD_BYTES = 65536;
#define LONGEST_PIECE_BYTES MEGABYTE
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

/* Archives are known by their first bytes, as pg_dump gives them no particular name. */
#define CUSTOM_MAGIC "PGDMP"
#define TAR_MAGIC "toc.dat" /* its first member */

/* How pg_restore reports an archive that ends early. */
#define RESTORE_EOF                                                                                \
    "end of file|file is too short|could not (find (header|block|file)|uncompress|close)|"         \
    "incomplete tar header|could not open input file"

/* Reads a stream that is plain, or compressed in any format that pg_dump's users pipe it to. */
static Archive *
create_decompressor(void)
{
    Archive *archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

/* Opening fails where a decompressor accepts the head, and needs more than that for a block. */
static bool
is_compressed(const char *head, size_t length)
{
    g_autoptr(Archive) archive = create_decompressor();
    return archive_read_open_memory(archive, head, length) != ARCHIVE_OK ||
           archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE;
}

bool
setup_file_fail_truncated(const SetupFile *file, const char *detail, GError **error)
{
    return fail(error,
                "\"%s\" is truncated or damaged" DETAIL "%s" HINT "Dump it or copy it again.",
                file->name, detail);
}

static bool
fail_to_unpack(const SetupFile *file, Archive *archive, GError **error)
{
    const char *cause = archive_error_string(archive);
    return setup_file_fail_truncated(file, cause ? cause : "It ends early.", error);
}

/* pg_restore never returns from a tar member that is cut short. */
static bool
check_tar_is_complete(const SetupFile *file, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_format_tar(archive);
    g_autofree char *block = g_malloc(HEAD_BYTES);
    int status = archive_read_open_filename(archive, file->path, HEAD_BYTES);
    for (struct archive_entry *member;
         status == ARCHIVE_OK &&
         (status = archive_read_next_header(archive, &member)) == ARCHIVE_OK;) {
        la_ssize_t length;
        while ((length = archive_read_data(archive, block, HEAD_BYTES)) > 0)
            if (!process_check_interruption(error))
                return false;
        status = (int) length;
    }
    return status == ARCHIVE_EOF || fail_to_unpack(file, archive, error);
}

static bool
refuse_binary(const SetupFile *file, GError **error)
{
    return fail(
        error,
        "\"%s\" is not plain text, or a dump" DETAIL
        "It holds NUL bytes, as UTF-16 files and archives that were compressed again do." HINT
        "Save it as UTF-8, or unpack it.",
        file->name);
}

static bool
recognise_format(SetupFile *file, const char *head, size_t length, GError **error)
{
    file->is_archive = g_str_has_prefix(head, CUSTOM_MAGIC) || g_str_has_prefix(head, TAR_MAGIC);
    if (file->is_archive || is_compressed(head, length))
        return true;
    if (strlen(head) < length)
        return refuse_binary(file, error);
    return length == HEAD_BYTES || strspn(head, " \t\r\n") < length ||
           fail(error, "\"%s\" is empty", file->name);
}

/* `block` holds what was read of it so far. */
static bool
spool_input(SetupFile *file, FILE *pipe, char *block, size_t length, GError **error)
{
    if (!(file->spool = temp_directory_new(NULL, error)))
        return false;
    file->path = temp_directory_join(file->spool, "setup");
    g_autoptr(FILE) copy = fopen(file->path, "we");
    while (copy && length > 0 && !process_interruption() &&
           fwrite(block, 1, length, copy) == length)
        length = fread(block, 1, HEAD_BYTES, pipe);
    return process_check_interruption(error) &&
           ((copy && length == 0 && !ferror(pipe) && fflush(copy) == 0) ||
            fail(error, "cannot copy \"%s\" to TMPDIR: %s", file->name, g_strerror(errno)));
}

SetupFile *
setup_file_open(const char *name, GError **error)
{
    g_autoptr(SetupFile) file = g_new0(SetupFile, 1);
    file->name = g_strdup(name);
    if (g_file_test(name, G_FILE_TEST_IS_DIR)) {
        file->path = path_make_absolute(name);
        file->is_archive = true;
        return file_exists(name, "toc.dat")
                   ? g_steal_pointer(&file)
                   : fail_null(error, "\"%s\" is a directory, but no dump: it has no toc.dat",
                               name);
    }

    g_autoptr(FILE) input = fopen(name, "re");
    g_autofree char *head = g_malloc0(HEAD_BYTES + 1);
    size_t length = input ? fread(head, 1, HEAD_BYTES, input) : 0;
    if (input == NULL || ferror(input))
        return fail_null(error, "cannot read \"%s\": %s", name, g_strerror(errno));
    file->path = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? realpath(name, NULL) : NULL;
    bool is_tar = g_str_has_prefix(head, TAR_MAGIC);
    return recognise_format(file, head, length, error) &&
                   (file->path || spool_input(file, input, head, length, error)) &&
                   (!is_tar || check_tar_is_complete(file, error))
               ? g_steal_pointer(&file)
               : NULL;
}

char *
setup_file_find_restore(const SetupFile *file, const Installation *clients, GError **error)
{
    char *program = clients && file_exists(clients->bindir, "pg_restore")
                        ? g_build_filename(clients->bindir, "pg_restore", NULL)
                        : g_find_program_in_path("pg_restore");
    return program ? program
                   : fail_null(error, "\"%s\" needs pg_restore, which is not on PATH", file->name);
}

typedef struct {
    PieceReader *reader;
    void *data;
    const SetupFile *file;
    Piece next; /* its line, and whether it starts one */
    bool has_begun, drops_cr;
    char line_end;
} Splitter;

/* The first line shows how the file was saved.  In any other file, a CR is the user's data. */
static void
learn_line_ends(Splitter *splitter, GString *text)
{
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    const char *end = text->str + strcspn(text->str, "\r\n");
    splitter->drops_cr = g_str_has_prefix(end, "\r\n");
    splitter->line_end = *end == '\r' && !strchr(end, '\n') ? '\r' : '\n';
    splitter->has_begun = true;
}

static bool
deliver_piece(Splitter *splitter, char *text, size_t length, GError **error)
{
    bool ends_line = text[length - 1] == splitter->line_end;
    if (ends_line) {
        length -= splitter->drops_cr && length > 1 && text[length - 2] == '\r';
        text[length - 1] = '\n';
    }
    Piece piece = { text, length, splitter->next.line, splitter->next.starts_line };
    splitter->next.line += ends_line;
    splitter->next.starts_line = ends_line;
    return splitter->reader(&piece, splitter->data, error);
}

static bool
split(Splitter *splitter, GString *text, bool is_last, GError **error)
{
    if (!is_last && text->len < HEAD_BYTES)
        return true;
    if (memchr(text->str, '\0', text->len))
        return refuse_binary(splitter->file, error);
    if (!splitter->has_begun)
        learn_line_ends(splitter, text);
    char *start = text->str, *limit = start + text->len;
    for (char *end; (end = strchr(start, splitter->line_end)); start = end + 1)
        if (!deliver_piece(splitter, start, (size_t) (end + 1 - start), error))
            return false;

    /* The last byte of a long line is held back, as it may be half of a CRLF. */
    size_t rest = (size_t) (limit - start);
    size_t taken = is_last ? rest : rest > LONGEST_PIECE_BYTES ? rest - 1 : 0;
    if (taken > 0 && !deliver_piece(splitter, start, taken, error))
        return false;
    g_string_erase(text, 0, start + taken - text->str);
    return true;
}

static bool
take_output(GString *output, void *splitter, GError **error)
{
    return split(splitter, output, false, error);
}

static bool
read_text(const SetupFile *file, Splitter *splitter, GError **error)
{
    g_autoptr(Archive) archive = create_decompressor();
    g_autoptr(GString) text = g_string_new(NULL);
    struct archive_entry *stream;
    int status = archive_read_open_filename(archive, file->path, HEAD_BYTES);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &stream);
    const void *block;
    size_t length;
    while (status == ARCHIVE_OK && (status = archive_read_data_block(
                                        archive, &block, &length, &(la_int64_t){})) == ARCHIVE_OK) {
        g_string_append_len(text, block, (gssize) length);
        if (!process_check_interruption(error) || !split(splitter, text, false, error))
            return false;
    }
    return status == ARCHIVE_EOF ? split(splitter, text, true, error)
                                 : fail_to_unpack(file, archive, error);
}

static bool
explain_restore_failure(const SetupFile *file, const char *diagnostics, GError **error)
{
    if (g_regex_match_simple(RESTORE_EOF, diagnostics, G_REGEX_RAW, 0)) {
        g_autofree char *cause = g_strndup(diagnostics, strcspn(diagnostics, "\n"));
        g_clear_error(error);
        return setup_file_fail_truncated(file, cause, error);
    }
    g_prefix_error(error, "cannot read \"%s\": ", file->name);
    if (strstr(diagnostics, "unsupported version"))
        error_append(error, HINT "A newer pg_dump wrote it. Convert it with that release's "
                                 "\"pg_restore --create --file=dump.sql\", and give that file.");
    return false;
}

/* pg_restore only prints SQL here.  It runs as ourselves, as the servers' user may lack access. */
static bool
read_archive(const SetupFile *file, const Installation *clients, Splitter *splitter, GError **error)
{
    g_autofree char *restore = setup_file_find_restore(file, clients, error);
    if (restore == NULL)
        return false;
    bool is_installations = clients && path_is_within(restore, clients->bindir);
    ProcessSpec spec = { .argv = STRV(restore, "--create", "--file=-", file->path),
                         .environment = is_installations ? clients->environment : NULL,
                         .timeout_s = INFINITY,
                         .on_output = take_output,
                         .data = splitter };
    g_autoptr(Process) process = process_start(&spec, error);
    if (process == NULL)
        return fail_within(error, "cannot read \"%s\": ", file->name);
    if (process_wait(process, error))
        return split(splitter, process->output, true, error);
    return error_is(*error, ERROR_EXIT_STATUS) &&
           explain_restore_failure(file, process->diagnostics->str, error);
}

bool
setup_file_read(const SetupFile *file, const Installation *clients, PieceReader *reader, void *data,
                GError **error)
{
    Splitter splitter = { reader, data, file, { .line = 1, .starts_line = true } };
    return file->is_archive ? read_archive(file, clients, &splitter, error)
                            : read_text(file, &splitter, error);
}

char *
setup_file_format_location(const SetupFile *file, long line)
{
    return g_strdup_printf("line %ld of \"%s\"%s", line, file->name,
                           file->is_archive ? " (as \"pg_restore --create --file=-\" prints it)"
                                            : "");
}

void
setup_file_free(SetupFile *file)
{
    g_clear_pointer(&file->spool, temp_directory_free);
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}
