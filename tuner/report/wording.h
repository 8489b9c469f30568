/*
 * wording.h - the terms that reports use for kernels, for servers and for stored samples.
 */
#pragma once

/* What the sentences call things, by where the samples came from. */
typedef struct {
    const char *unit;                       /* of concurrency */
    const char *location;                   /* ends "has 1.2 times stock's throughput" */
    const char *count_option, *name_option; /* that choose cells; the second may be NULL */
} Wording;

extern const Wording wording_of_kernels, wording_of_server, wording_of_samples;
