#include <string.h>

#include "tests/unit/add_test.h"
#include "tuner/package/edit.h"

/* Left blank, the name would make a guard package that nothing depends on. */
static void
test_missing_value_is_an_error(void)
{
    PackageValues values = { .id = "0123456789abcdef" };
    g_autoptr(GError) error = NULL;
    g_assert_null(package_render("control", &values, NULL, &error));
    g_assert_nonnull(strstr(error->message, "no value for \"package\""));

    values.package = "postgresql-18";
    g_autofree char *stanza = package_render("control", &values, NULL, NULL);
    g_assert_nonnull(strstr(stanza, "Package: postgresql-18-spintune-guard\n"));
}

static void
test_missing_value_in_the_guard_is_an_error(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(package_render("preinst", &(PackageValues){ .id = NULL }, NULL, &error));
    g_assert_nonnull(strstr(error->message, "guard.sh.in"));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_missing_value_is_an_error);
    ADD_TEST(test_missing_value_in_the_guard_is_an_error);
    return g_test_run();
}
