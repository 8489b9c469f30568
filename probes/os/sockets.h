/*
 * sockets.h - find the Unix sockets that listen in the file system.
 */
#pragma once

/* Their real paths, sorted, whichever network namespace each was created in. */
char **sockets_list_paths(void);
