/*
 * prompts.h - shell prompts and Markdown fences that were copied along with a file.  No I/O.
 */
#pragma once

/*
 * Takes any line that could be one.  So it is for cpuinfo files and samples, whose
 * own lines are told by other means, and never for SQL, specs or flags.
 */
bool line_is_prompt(const char *line);
