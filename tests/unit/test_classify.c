#include "probes/code/classify.h"
#include "probes/os/files.h"
#include "probes/os/text.h"
#include "tests/unit/add_test.h"

static Counts
classify_listing(Arch arch, bool linked, const char *function, const char *listing)
{
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(Symbol));
    g_array_append_vals(symbols, &(Symbol){ 0x100, 0x110, "named" }, 1);
    Elf elf = { .arch = arch, .linked = linked, .functions = symbols };
    Classifier *classifier = classifier_new(&elf);
    g_autofree char *copy = g_strdup(listing);
    for (char *rest = copy, *line; (line = text_next_line(&rest));)
        classifier_feed(line, classifier);
    g_autoptr(GHashTable) functions = classifier_finish(&classifier, 1);
    classifier_free(classifier);
    const Counts *counts = g_hash_table_lookup(functions, function);
    return counts ? *counts : (Counts){};
}

static const char with_helper[] =
    " 100:\tbl\t200 <x+0x100>\n 104:\tbl\t300 <y>\n 108:\tb\t200 <x+0x100>\n"
    " 110:\tcasal\tw0, w1, [x2]\n"
    " 200:\tbti\tc\n 204:\tadrp\tx16, 1000\n 208:\tldrb\tw16, [x16, #1]\n"
    " 20c:\tcbz\tw16, 218\n 210:\tswpa\tw0, w0, [x1]\n 214:\tret\n"
    " 218:\tmov\tw16, w0\n 21c:\tldxr\tw0, [x1]\n 220:\tstxr\tw17, w16, [x1]\n"
    " 224:\tcbnz\tw17, 21c\n 228:\tret\n 22c:\tldaxr\tw0, [x1]\n";

static void
test_calls_to_a_nameless_helper_are_outline(void)
{
    Counts counts = classify_listing(ARCH_AARCH64, true, "named", with_helper);
    g_assert_cmpuint(counts.of[INSN_OUTLINE], ==, 2);
    g_assert_cmpuint(counts.of[INSN_LSE], ==, 0);
}

static void
test_helper_bodies_are_left_out(void)
{
    Counts counts = classify_listing(ARCH_AARCH64, true, "(unnamed, after named)", with_helper);
    g_assert_cmpuint(counts.of[INSN_LSE], ==, 1);
    g_assert_cmpuint(counts.of[INSN_LLSC], ==, 1);
}

static void
test_lookalikes_are_not_counted(void)
{
    Counts arm = classify_listing(
        ARCH_AARCH64, false, "f",
        "0000 <f>:\n 0:\tldar\tw0, [x1]\n 4:\tstlr\tw0, [x1]\n 8:\tsbc\tw0, w1, w2\n "
        "c:\tldapr\tw0, [x1]\n"
        " 10:\tsb\n 14:\tstaddl\tw0, [x1]\n\t\t18: R_AARCH64_CALL26\t__aarch64_sync_cache_range\n");
    g_assert_cmpuint(arm.of[INSN_SB], ==, 1);
    g_assert_cmpuint(arm.of[INSN_LSE], ==, 1);
    g_assert_cmpuint(arm.of[INSN_LLSC] + arm.of[INSN_OUTLINE], ==, 0);

    Counts x86 = classify_listing(
        ARCH_X86_64, false, "f",
        "0000 <f>:\n 0:\txchg   %ax,%ax\n 2:\txchg   %al,(%rdi)\n 4:\tlock xchg %al,(%rdi)\n"
        " 8:\tcall   0 <lock_it>\n d:\tcmpxchg %eax,(%rdi)\n");
    g_assert_cmpuint(x86.of[INSN_LOCKED], ==, 2);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_calls_to_a_nameless_helper_are_outline);
    ADD_TEST(test_helper_bodies_are_left_out);
    ADD_TEST(test_lookalikes_are_not_counted);
    return g_test_run();
}
