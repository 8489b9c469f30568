#include "probes/code/elf_file.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdckdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/code/archive.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"
#define BITCODE_MAGIC "BC\xc0\xde"

static bool
begins_with(GBytes *bytes, const char *magic)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static const char *
bytes_at(const Elf *elf, guint64 offset, guint64 length)
{
    size_t size;
    const char *data = g_bytes_get_data(elf->bytes, &size);
    guint64 end;
    return !ckd_add(&end, offset, length) && end <= size ? data + offset : NULL;
}

static bool
copy_at(const Elf *elf, guint64 offset, void *to, size_t length)
{
    const char *from = bytes_at(elf, offset, length);
    return from && memcpy(to, from, length);
}

static guint64
count_sections(const Elf *elf, const Elf64_Ehdr *header)
{
    /* A count that does not fit the header's 16 bits is kept in section 0. */
    Elf64_Shdr first;
    if (header->e_shnum == 0 && header->e_shoff &&
        copy_at(elf, header->e_shoff, &first, sizeof first))
        return first.sh_size;
    return header->e_shnum;
}

static bool
read_section(const Elf *elf, guint index, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    return copy_at(elf, 0, &header, sizeof header) && index < count_sections(elf, &header) &&
           copy_at(elf, header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static int
compare_symbols(const void *a, const void *b)
{
    const Symbol *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static bool
read_functions(Elf *elf, guint table_type)
{
    Elf64_Shdr table = {}, strings;
    for (guint i = 0; table.sh_type != table_type; i++)
        if (!read_section(elf, i, &table))
            return false;
    const char *names = read_section(elf, table.sh_link, &strings)
                            ? bytes_at(elf, strings.sh_offset, strings.sh_size)
                            : NULL;
    if (names == NULL || strings.sh_size == 0 || names[strings.sh_size - 1] != '\0')
        return false;

    Elf64_Sym entry;
    for (guint64 at = 0;
         at < table.sh_size && copy_at(elf, table.sh_offset + at, &entry, sizeof entry);
         at += sizeof entry) {
        if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
            entry.st_size == 0 || entry.st_name >= strings.sh_size)
            continue;
        Symbol symbol = { entry.st_value, entry.st_value + entry.st_size, names + entry.st_name };
        g_array_append_val(elf->functions, symbol);
    }
    g_array_sort(elf->functions, compare_symbols);
    return true;
}

static bool
parse_elf(Elf *elf, GError **error)
{
    Elf64_Ehdr header;
    if (!begins_with(elf->bytes, ELFMAG) || !copy_at(elf, 0, &header, sizeof header))
        return fail(error, "it is not an ELF executable, library or object");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_machine != EM_AARCH64 && header.e_machine != EM_X86_64))
        return fail(error, "it is for neither AArch64 nor x86-64");
    elf->has_arch = true;
    elf->arch = header.e_machine == EM_AARCH64 ? ARCH_AARCH64 : ARCH_X86_64;
    elf->linked = header.e_type != ET_REL;

    /* A debug file lists the sections of code, but as SHT_NOBITS. */
    Elf64_Shdr section;
    guint n_read = 0;
    for (; read_section(elf, n_read, &section); n_read++)
        elf->has_code |=
            section.sh_flags & SHF_EXECINSTR && section.sh_type != SHT_NOBITS && section.sh_size;
    if (n_read == 0 || n_read != count_sections(elf, &header))
        return fail(error, "it is cut short, or has no table of sections");

    if (elf->linked && !read_functions(elf, SHT_SYMTAB)) {
        elf->stripped = true;
        read_functions(elf, SHT_DYNSYM);
    }
    return true;
}

static bool
add_member(Elf *archive, GBytes *bytes, GError **error)
{
    if (begins_with(bytes, ARMAG))
        return fail(error, "it is itself an archive");
    g_autoptr(Elf) member = NULL;
    if (begins_with(bytes, ELFMAG)) {
        member = elf_parse(bytes, error);
        if (member == NULL)
            return false;
        if (archive->has_arch && archive->arch != member->arch)
            return fail(error, "it is for another architecture than those before it");
        archive->has_arch = true;
        archive->arch = member->arch;
    }
    if (member && member->has_code)
        g_ptr_array_add(archive->members_with_code, g_bytes_ref(bytes));
    else
        archive->n_members_without_code++;
    return true;
}

static bool
parse_archive(Elf *elf, GError **error)
{
    elf->archive = true;
    elf->members_with_code = g_ptr_array_new_with_free_func((GDestroyNotify) g_bytes_unref);
    g_autoptr(GPtrArray) members = archive_members(elf->bytes, error);
    if (members == NULL)
        return false;
    bool any_known = members->len == 0;
    for (guint i = 0; i < members->len; i++) {
        if (!add_member(elf, members->pdata[i], error))
            return fail_within(error, "member %u: ", i + 1);
        any_known |= elf->has_arch || begins_with(members->pdata[i], BITCODE_MAGIC);
    }
    elf->has_code = elf->members_with_code->len > 0;
    return any_known || fail(error, "it is an archive, but not of ELF objects");
}

Elf *
elf_parse(GBytes *bytes, GError **error)
{
    if (begins_with(bytes, THIN_ARCHIVE_MAGIC))
        return fail_null(error, "it is a thin archive, which holds no machine code of its own" HINT
                                "Give the objects that \"ar t\" lists.");
    g_autoptr(Elf) elf = g_new0(Elf, 1);
    elf->bytes = g_bytes_ref(bytes);
    elf->functions = g_array_new(false, false, sizeof(Symbol));
    bool parsed = begins_with(bytes, BITCODE_MAGIC) ||
                  (begins_with(bytes, ARMAG) ? parse_archive(elf, error) : parse_elf(elf, error));
    return parsed ? g_steal_pointer(&elf) : NULL;
}

Elf *
elf_open(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_null(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail_null(error, "cannot read \"%s\": it is not a regular file", path);

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    Elf *elf = bytes ? elf_parse(bytes, error) : NULL;
    if (elf == NULL)
        g_prefix_error(error, "cannot read \"%s\": ", path);
    return elf;
}

bool
elf_is_binary(const char *path)
{
    char magic[SARMAG + 1] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true; /* so that elf_open() reports it */
    bool whole = read(file, magic, SARMAG) == SARMAG;
    close(file);
    return whole && (g_str_has_prefix(magic, ELFMAG) || g_str_has_prefix(magic, BITCODE_MAGIC) ||
                     g_str_equal(magic, ARMAG) || g_str_equal(magic, THIN_ARCHIVE_MAGIC));
}

guint64
elf_code_address(const Elf *elf, guint64 offset)
{
    Elf64_Shdr section;
    for (guint i = 0; read_section(elf, i, &section); i++)
        if (section.sh_flags & SHF_EXECINSTR && offset - section.sh_offset < section.sh_size)
            return section.sh_addr + (offset - section.sh_offset);
    return 0;
}

GArray *
elf_list_code_sections(const Elf *elf)
{
    GArray *sections = g_array_new(false, false, sizeof(CodeSection));
    Elf64_Shdr section;
    for (guint i = 0; read_section(elf, i, &section); i++)
        if (section.sh_flags & SHF_EXECINSTR && section.sh_type != SHT_NOBITS &&
            bytes_at(elf, section.sh_offset, section.sh_size))
            g_array_append_vals(
                sections, &(CodeSection){ section.sh_offset, section.sh_addr, section.sh_size }, 1);
    return sections;
}

const Symbol *
elf_function_before(const Elf *elf, guint64 address)
{
    const Symbol *symbols = (const Symbol *) elf->functions->data;
    guint first = 0;
    for (guint end = elf->functions->len; first < end;) {
        guint middle = (first + end) / 2;
        if (symbols[middle].start <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first ? &symbols[first - 1] : NULL;
}

char *
symbol_name_gap(const Symbol *before)
{
    return before ? g_strdup_printf("(unnamed, after %s)", before->name) : g_strdup("(unnamed)");
}

GBytes *
elf_build_id(const Elf *elf)
{
    Elf64_Shdr section;
    Elf64_Nhdr note;
    for (guint i = 0; read_section(elf, i, &section); i++) {
        if (section.sh_type != SHT_NOTE || !copy_at(elf, section.sh_offset, &note, sizeof note) ||
            note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU)
            continue;
        const char *id =
            bytes_at(elf, section.sh_offset + sizeof note + note.n_namesz, note.n_descsz);
        return id ? g_bytes_new(id, note.n_descsz) : NULL;
    }
    return NULL;
}

void
elf_digest_code(const Elf *elf, GChecksum *checksum)
{
    Elf64_Shdr section;
    for (guint i = 0; read_section(elf, i, &section); i++) {
        const char *code = bytes_at(elf, section.sh_offset, section.sh_size);
        if (code && section.sh_flags & SHF_EXECINSTR)
            g_checksum_update(checksum, (const guchar *) code, (gssize) section.sh_size);
    }
}

char *
elf_find_mark(const Elf *elf, const char *prefix, size_t n_digits)
{
    /* Only what is loaded is searched: debugging sections can be many times larger. */
    Elf64_Shdr whole = { .sh_flags = SHF_ALLOC, .sh_size = g_bytes_get_size(elf->bytes) };
    Elf64_Shdr section = whole;
    size_t length = strlen(prefix);
    for (guint i = 0; elf->linked ? read_section(elf, i, &section) : i == 0; i++) {
        const char *at = bytes_at(elf, section.sh_offset, section.sh_size);
        if (at == NULL || (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC)
            continue;
        const char *end = at + section.sh_size;
        while ((at = memmem(at, (size_t) (end - at), prefix, length))) {
            at += length;
            g_autofree char *digits = g_strndup(at, MIN(n_digits, (size_t) (end - at)));
            if (strspn(digits, "0123456789abcdef") == n_digits)
                return g_steal_pointer(&digits);
        }
    }
    return NULL;
}

void
elf_free(Elf *elf)
{
    g_bytes_unref(elf->bytes);
    g_clear_pointer(&elf->members_with_code, g_ptr_array_unref);
    g_array_unref(elf->functions);
    g_free(elf);
}
