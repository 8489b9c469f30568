/*
 * describe.h - what probe found, as JSON.
 *
 * This is stored and shared, so it holds no host name, serial or path.
 */
#pragma once

#include "probes/host.h"
#include "tuner/render/json.h"

json_t *describe_cpu(const Cpu *cpu, const Topology *topology);

/* {cflags, atomics, required_features, flag_reasons, refused_flags} */
json_t *describe_flags(const Flags *flags);

/* {cpu, compiler, portable}, and the flags. */
json_t *describe_host(const Host *host, const Flags *flags);
