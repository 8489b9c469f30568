#include "tuner/report/wording.h"

#include <stddef.h>

const Wording wording_of_kernels = { "worker", "in these kernels", "--workers", "--scenario" };
const Wording wording_of_server = { "client", "in a real server", "--clients", NULL };
const Wording wording_of_samples = { "worker", "in these samples", "--workers", "--scenario" };
