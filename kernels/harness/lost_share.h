/*
 * lost_share.h - how much of the CPUs' time a slice may lose to anything else.
 */
#pragma once

#define RETRY_LOST_SHARE 0.02     /* a short stall is enough to set a tail */
#define DISTURBED_LOST_SHARE 0.10 /* and a long one to shift throughput */
