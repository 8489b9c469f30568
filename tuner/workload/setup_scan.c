#include "tuner/workload/setup_scan.h"

#include <string.h>

#include "probes/os/files.h"
#include "tuner/server/cluster.h"
#include "tuner/workload/setup_inputs.h"

/* A COPY that lists 1,600 columns, the most that a table has, is shorter.  The rest is data. */
constexpr int LONGEST_STATEMENT_BYTES = 131072;

#define NAME "(?:\"(?:[^\"]|\"\")+\"|[a-z_\\x80-\\xff][\\w$\\x80-\\xff]*)"
#define NAMES "(" NAME "(?:\\s*,\\s*" NAME ")*)"

/* These stand where a role could, and are none that must be made. */
#define NO_ROLE                                                                                    \
    "(public|none|default|all|user|mapping|current_user|current_role|session_user|pg_.*)$"

typedef enum {
    SIGN_DUMP,
    SIGN_DUMP_END, /* the last that is a comment */
    SIGN_RESTRICT,
    SIGN_UNRESTRICT,
    SIGN_TIMEOUT,
    SIGN_DROP,
    SIGN_DATA,
    SIGN_USED_ROLES,
    SIGN_SUPERUSER,
    SIGN_MADE_ROLE,
    SIGN_UNSEEN_ROLES, /* may be made where we cannot see their names */
    SIGN_USED_TABLESPACE,
    SIGN_MAKES_POSTGRES,
    N_SIGNS
} Sign;

/* The last group that a pattern captures is what the sign is about. */
static const char *const patterns[N_SIGNS] = {
    [SIGN_DUMP] = "^-- PostgreSQL database (?:cluster )?dump$",
    [SIGN_DUMP_END] = "^-- PostgreSQL database (?:cluster )?dump complete$",
    [SIGN_RESTRICT] = "^\\\\restrict ",
    [SIGN_UNRESTRICT] = "^\\\\unrestrict ",
    [SIGN_TIMEOUT] = "^SET transaction_timeout = 0;$",
    [SIGN_DROP] = "^(?!.* IF EXISTS )(?:ALTER .* )?DROP ",
    [SIGN_DATA] = "^\\s*\\\\?COPY\\b.*\\bFROM\\s+stdin\\b",
    [SIGN_USED_ROLES] =
        ("\\b(?:OWNER\\s+TO|(?:GRANT|CREATE\\s+POLICY)\\b.*?\\sTO|REVOKE\\b.*?\\sFROM|"
         "GRANTED\\s+BY|AUTHORIZATION|CREATE\\s+DATABASE\\b.*\\sOWNER(?:\\s*=)?|"
         "MAPPING\\s+FOR|(?:ALTER|SET)\\s+(?:ROLE|USER(?!\\s+MAPPING)))\\s+'?" NAMES
         "|\\bFOR\\s+(?:ROLE|USER)\\s+" NAMES),
    [SIGN_SUPERUSER] = ("^ALTER (?:EVENT TRIGGER|FOREIGN DATA WRAPPER|PUBLICATION|SUBSCRIPTION) "
                        ".* OWNER TO " NAMES),
    [SIGN_MADE_ROLE] =
        ("\\b(?:CREATE\\s+(?:ROLE|USER|GROUP)|ALTER\\s+(?:ROLE|USER)\\b.*\\sRENAME\\s+TO)\\s+(" NAME
         ")"),
    [SIGN_UNSEEN_ROLES] =
        "\\bCREATE\\s+(?:ROLE|USER|GROUP)\\s*(?:$|[%':])|^\\s*\\\\(?:ir?\\s|include|!)",
    [SIGN_USED_TABLESPACE] =
        ("^(?:SET default_tablespace|CREATE DATABASE .* TABLESPACE) = (" NAME ");"),
    [SIGN_MAKES_POSTGRES] = "^CREATE DATABASE postgres ",
};

typedef struct {
    const SetupFile *file;
    SetupScan *scan;
    GRegex *regexes[N_SIGNS], *name;
    GHashTable *names[N_SIGNS]; /* sets, for the signs that are about names */
    long counts[N_SIGNS];
    long data_line; /* of the COPY whose rows are being read; else 0 */
    SetupInputs *inputs;
} Scanner;

/* Each name is kept in double quotes, so that two spellings of it are one. */
static void
add_names(const Scanner *scanner, Sign sign, const char *list)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(scanner->name, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0), *lower = g_ascii_strdown(name, -1);
        g_hash_table_add(scanner->names[sign],
                         *name == '"' ? g_strdup(name) : g_strconcat("\"", lower, "\"", NULL));
    }
}

static void
note_sign(Scanner *scanner, Sign sign, const GMatchInfo *match, long line)
{
    g_autofree char *subject = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    scanner->counts[sign]++;
    if (sign == SIGN_DATA)
        scanner->data_line = line;
    else if (sign == SIGN_TIMEOUT)
        g_array_append_val(scanner->scan->timeout_lines, line);
    else if (sign == SIGN_DROP && scanner->counts[SIGN_DUMP] && !scanner->counts[SIGN_DATA])
        scanner->scan->last_drop_line = line;
    else
        add_names(scanner, sign, subject);
}

static bool
fail_in_data(const Scanner *scanner, GError **error)
{
    g_autofree char *detail = g_strdup_printf(
        "The rows of the COPY on line %ld do not end with \"\\.\".", scanner->data_line);
    return setup_file_fail_truncated(scanner->file, detail, error);
}

/* In a directory dump, pg_restore goes on to the next object after a data file that is cut. */
static bool
scan_data(Scanner *scanner, const Piece *piece, GError **error)
{
    if (piece->starts_line && piece->length <= strlen("\\.\n") &&
        strncmp(piece->text, "\\.", 2) == 0)
        scanner->data_line = 0;
    if (!scanner->file->is_archive || strncmp(piece->text, "-- ", strlen("-- ")) != 0)
        return true;
    g_autofree char *line = g_strndup(piece->text, piece->length);
    return !g_regex_match_simple("^-- (Data for )?Name: .*; Type: .*; Schema: ", line, G_REGEX_RAW,
                                 0) ||
           fail_in_data(scanner, error);
}

static bool
scan_piece(const Piece *piece, void *data, GError **error)
{
    Scanner *scanner = data;
    if (scanner->data_line)
        return scan_data(scanner, piece, error);
    bool is_row = strncmp(piece->text, "INSERT INTO ", strlen("INSERT INTO ")) == 0 &&
                  !memmem(piece->text, piece->length, "_file(", strlen("_file("));
    if (!piece->starts_line || piece->length < 2 || is_row)
        return true;

    g_autofree char *line = g_strndup(piece->text, MIN(piece->length, LONGEST_STATEMENT_BYTES));
    bool is_comment = g_str_has_prefix(line, "--");
    if (!is_comment)
        setup_inputs_scan_line(scanner->inputs, line);
    for (Sign sign = 0; sign < (is_comment ? SIGN_DUMP_END + 1 : N_SIGNS); sign++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(scanner->regexes[sign], line, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL))
            note_sign(scanner, sign, match, piece->line);
    }
    return true;
}

/* psql takes the end of its input for the end of a COPY, and of the last statement. */
static bool
check_complete(const Scanner *scanner, GError **error)
{
    const long *counts = scanner->counts;
    if (scanner->data_line)
        return fail_in_data(scanner, error);
    return (counts[SIGN_DUMP] <= counts[SIGN_DUMP_END] &&
            counts[SIGN_RESTRICT] <= counts[SIGN_UNRESTRICT] + counts[SIGN_DUMP_END]) ||
           setup_file_fail_truncated(scanner->file,
                                     "It lacks pg_dump's last lines, with the comment "
                                     "\"-- PostgreSQL database dump complete\".",
                                     error);
}

static bool
is_missing_role(const Scanner *scanner, const char *quoted)
{
    g_autofree char *bare = g_strndup(quoted + 1, strlen(quoted) - 2);
    return !g_regex_match_simple(NO_ROLE, bare, G_REGEX_RAW | G_REGEX_ANCHORED, 0) &&
           !g_str_equal(bare, CLUSTER_USER) &&
           !g_hash_table_contains(scanner->names[SIGN_MADE_ROLE], quoted);
}

/* Roles can log in, for a load generator that replays their sessions. */
static char *
write_prerequisites(const Scanner *scanner)
{
    GString *sql = g_string_new(NULL);
    GHashTableIter names;
    bool knows_roles = scanner->counts[SIGN_DUMP] || !scanner->counts[SIGN_UNSEEN_ROLES];
    g_hash_table_iter_init(&names, scanner->names[SIGN_USED_ROLES]);
    for (void *name; knows_roles && g_hash_table_iter_next(&names, &name, NULL);) {
        bool is_super = g_str_equal(name, "\"postgres\"") ||
                        g_hash_table_contains(scanner->names[SIGN_SUPERUSER], name);
        if (is_missing_role(scanner, name))
            g_string_append_printf(sql, "CREATE ROLE %s LOGIN%s;\n", (char *) name,
                                   is_super ? " SUPERUSER" : "");
    }
    g_hash_table_iter_init(&names, scanner->names[SIGN_USED_TABLESPACE]);
    for (void *name; scanner->counts[SIGN_DUMP] && g_hash_table_iter_next(&names, &name, NULL);)
        if (!g_str_has_prefix(name, "\"pg_"))
            g_string_append_printf(
                sql, "SET allow_in_place_tablespaces = on;\nCREATE TABLESPACE %s LOCATION '';\n",
                (char *) name);
    return g_string_free(sql, false);
}

SetupScan *
setup_scan(const SetupFile *file, const Installation *clients, char *const *variables,
           GError **error)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE;
    g_autoptr(SetupScan) scan = g_new0(SetupScan, 1);
    g_autoptr(GRegex) name = g_regex_new(NAME, flags, 0, NULL);
    g_autoptr(SetupInputs) inputs = setup_inputs_new(file->name, variables);
    Scanner scanner = { file, scan, .name = name, .inputs = inputs };
    scan->timeout_lines = g_array_new(false, false, sizeof(long));
    for (Sign sign = 0; sign < N_SIGNS; sign++) {
        scanner.regexes[sign] = g_regex_new(patterns[sign], flags, 0, NULL);
        scanner.names[sign] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    bool done = setup_file_read(file, clients, scan_piece, &scanner, error) &&
                check_complete(&scanner, error) && setup_inputs_check_count(inputs, error);
    scan->files_directory = g_strdup(inputs->working_directory);
    scan->psql_files = g_strdupv(inputs->psql_files);
    scan->server_files = g_strdupv(inputs->server_files);
    scan->extensions = g_strdupv(inputs->requirements.extensions);
    scan->features = inputs->requirements.features;
    scan->is_dump = scanner.counts[SIGN_DUMP];
    scan->makes_postgres = scan->is_dump && scanner.counts[SIGN_MAKES_POSTGRES];
    scan->prerequisites = write_prerequisites(&scanner);
    for (Sign sign = 0; sign < N_SIGNS; sign++) {
        g_regex_unref(scanner.regexes[sign]);
        g_hash_table_unref(scanner.names[sign]);
    }
    return done ? g_steal_pointer(&scan) : NULL;
}

void
setup_scan_free(SetupScan *scan)
{
    g_free(scan->prerequisites);
    g_strfreev(scan->extensions);
    g_array_unref(scan->timeout_lines);
    g_strfreev(scan->psql_files);
    g_strfreev(scan->server_files);
    g_free(scan->files_directory);
    g_free(scan);
}
