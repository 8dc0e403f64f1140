/* The steps of AES, SHA-1 and SHA-256 that are instructions, on whole registers. They take time
 * that depends on their data. */
#ifndef EMU_AARCH64_VECTOR_CRYPTO_H
#define EMU_AARCH64_VECTOR_CRYPTO_H

#include <stdbool.h>
#include <stdint.h>

typedef unsigned __int128 A64vWhole;

A64vWhole a64v_carryless_product(uint64_t a, uint64_t b);

/* ShiftRows with SubBytes, and MixColumns. */
A64vWhole a64v_aes_substitute(A64vWhole state, bool inverse);
A64vWhole a64v_aes_mix(A64vWhole state, bool inverse);

typedef uint32_t A64vShaFunction(uint32_t x, uint32_t y, uint32_t z);
A64vShaFunction a64v_sha_choose, a64v_sha_parity, a64v_sha_majority;

/* Four rounds, with the words of `input`. SHA-256 gives the first or the second half of its state.
 */
A64vWhole a64v_sha1_rounds(A64vWhole abcd, uint32_t e, A64vWhole input, A64vShaFunction *function);
A64vWhole a64v_sha256_rounds(A64vWhole abcd, A64vWhole efgh, A64vWhole input, bool second_half);

/* The parts of the message schedule, with their operands in the order of their instructions. */
A64vWhole a64v_sha1_schedule(A64vWhole d, A64vWhole n);
A64vWhole a64v_sha256_schedule0(A64vWhole d, A64vWhole n);
A64vWhole a64v_sha256_schedule1(A64vWhole d, A64vWhole n, A64vWhole m);

#endif
