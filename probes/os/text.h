/*
 * text.h - lines and numbers in a string.
 */
#pragma once

/* Cuts the next line off *rest, in place; NULL at the end. */
char *text_next_line(char **rest);

/* The number that follows the first match of a regular expression; -1 if there is none. */
double text_find_number(const char *text, const char *before);
