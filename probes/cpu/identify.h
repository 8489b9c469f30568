/*
 * identify.h - ask the CPU that is executing us what it is.
 *
 * Emulators pass the host's /proc/cpuinfo through, so this reads AT_HWCAP and
 * MIDR_EL1, or CPUID.  It answers in the format of /proc/cpuinfo, so that one
 * parser serves cpuinfo files, this host and a runner.  identify.c needs only libc:
 * with IDENTIFY_MAIN it is the program that a runner is given.
 */
#pragma once

#include <stdio.h>

/* The kernel's names for AArch64 features, in the order of their bits. */
#define HWCAP_NAMES                                                                                \
    "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma "   \
    "lrcpc dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca "    \
    "pacg gcs cmpbr fprcvt f8mm8 f8mm4 svef16mm sveeltperm sveaes2 svebfscale sve2p2 sme2p2 "
#define HWCAP2_NAMES                                                                               \
    "dcpodp sve2 sveaes svepmull svebitperm svesha3 svesm4 flagm2 frint svei8mm svef32mm "         \
    "svef64mm "                                                                                    \
    "svebf16 i8mm bf16 dgh rng bti mte ecv afp rpres mte3 sme smei16i64 smef64f64 smei8i32 "       \
    "smef16f32 smeb16f32 smef32f32 smefa64 wfxt ebf16 sveebf16 cssc rprfm sve2p1 sme2 sme2p1 "     \
    "smei16i32 smebi32i32 smeb16b16 smef16f16 mops hbc sveb16b16 lrcpc3 lse128 "                   \
    "fpmr lut faminmax f8cvt f8fma f8dp4 f8dp2 "

void identify_print(FILE *out);
