/*
 * command_line.h - the command as it was typed, less what may be secret.
 */
#pragma once

#include "tuner/cli/cli.h"

/* For the user to run again, without the option that the result's blocked gain would replace. */
json_t *command_line_format_again(const Invocation *call, const json_t *result);

/* For results that others read: it also lacks the user's directories. */
json_t *command_line_format_public(const Invocation *call);
