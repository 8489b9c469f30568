#pragma once

#include <glib.h>

#define ADD_TEST(function) g_test_add_func("/" #function, function)
