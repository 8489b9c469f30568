/*
 * fatal.h - end the program after a failed system call.
 */
#pragma once

__attribute__((noreturn)) void exit_with_errno(const char *action);
