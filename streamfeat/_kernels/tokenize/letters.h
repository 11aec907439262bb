/* Which bytes of ASCII text belong to words, 64 at a time, with the vector unit that the processor has.
 *
 * A marker takes `n` blocks of 64 bytes. It sets bit i of masks[b] where byte 64 b + i is a letter, a digit
 * or an underscore, and ORs `fold` (0x20 to lowercase, or 0) into each letter, in place. It returns whether
 * all bytes were ASCII; if not, what it wrote means nothing.
 */
#ifndef STREAMFEAT_LETTERS_H
#define STREAMFEAT_LETTERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>
static inline int lowest_bit(uint64_t bits) {
    unsigned long at;
    if (_BitScanForward(&at, (unsigned long)bits)) return (int)at;
    _BitScanForward(&at, (unsigned long)(bits >> 32));
    return (int)at + 32;
}
#else
#define lowest_bit(bits) __builtin_ctzll(bits)
#endif

typedef int (*Marker)(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks);

static int mark_scalar(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {
    unsigned char seen = 0;
    for (size_t b = 0; b < n; b++, text += 64) {
        uint64_t mask = 0;
        for (int i = 0; i < 64; i++) {
            unsigned char c = text[i];
            int letter = (unsigned char)((c | 0x20) - 'a') < 26;
            mask |= (uint64_t)(letter | ((unsigned char)(c - '0') < 10) | (c == '_')) << i;
            text[i] = c | (fold & -letter);
            seen |= c;
        }
        masks[b] = mask;
    }
    return seen < 128;
}

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <immintrin.h>

/* x86 compares bytes as signed, so a range is first moved to begin at -128. */
#define X86_MARKER(name, Vector, WIDTH, op, bits)                                                         \
    static int name(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {                 \
        Vector seen = op(set1_epi8)(0);                                                                   \
        for (size_t b = 0; b < n; b++) {                                                                  \
            uint64_t mask = 0;                                                                            \
            for (int i = 0; i < 64; i += WIDTH, text += WIDTH) {                                          \
                Vector c = bits(loadu)((const Vector *)text);                                             \
                Vector as_letter = op(add_epi8)(bits(or)(c, op(set1_epi8)(0x20)), op(set1_epi8)(128 - 'a')); \
                Vector as_digit = op(add_epi8)(c, op(set1_epi8)(128 - '0'));                              \
                Vector letter = op(cmpgt_epi8)(op(set1_epi8)(26 - 128), as_letter);                       \
                Vector digit = op(cmpgt_epi8)(op(set1_epi8)(10 - 128), as_digit);                         \
                Vector word = bits(or)(bits(or)(letter, digit), op(cmpeq_epi8)(c, op(set1_epi8)('_')));   \
                mask |= (uint64_t)(uint32_t)op(movemask_epi8)(word) << i;                                 \
                bits(storeu)((Vector *)text, bits(or)(c, bits(and)(letter, op(set1_epi8)((char)fold))));  \
                seen = bits(or)(seen, c);                                                                 \
            }                                                                                             \
            masks[b] = mask;                                                                              \
        }                                                                                                 \
        return op(movemask_epi8)(seen) == 0;                                                              \
    }

#define SSE2(name) _mm_##name
#define SSE2_BITS(name) _mm_##name##_si128
X86_MARKER(mark_sse2, __m128i, 16, SSE2, SSE2_BITS)

#define AVX2(name) _mm256_##name
#define AVX2_BITS(name) _mm256_##name##_si256
#if defined(__GNUC__) || defined(__clang__)
__attribute__((target("avx2")))
#endif
X86_MARKER(mark_avx2, __m256i, 32, AVX2, AVX2_BITS)

#ifdef _MSC_VER
__declspec(dllimport) int __stdcall IsProcessorFeaturePresent(unsigned long feature);
#define HAS_AVX2 IsProcessorFeaturePresent(40) /* PF_AVX2_INSTRUCTIONS_AVAILABLE */
#else
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#endif

static const Marker markers[] = {mark_scalar, mark_sse2, mark_avx2};
static const char *const marker_names[] = {"scalar", "sse2", "avx2"};
#define N_MARKERS (HAS_AVX2 ? 3 : 2) /* how many this processor can run; the last is the fastest */

#elif (defined(__aarch64__) && !defined(__AARCH64EB__)) || defined(_M_ARM64)
#include <arm_neon.h>

/* NEON has no instruction that gathers a bit from each byte. Each byte keeps its own bit of eight, and
 * three rounds of pairwise sums bring eight bytes together. */
static int mark_neon(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ULL));
    uint8x16_t seen = vdupq_n_u8(0), words[4];
    for (size_t b = 0; b < n; b++) {
        for (int i = 0; i < 4; i++, text += 16) {
            uint8x16_t c = vld1q_u8(text);
            uint8x16_t letter = vcltq_u8(vsubq_u8(vorrq_u8(c, vdupq_n_u8(0x20)), vdupq_n_u8('a')), vdupq_n_u8(26));
            uint8x16_t digit = vcltq_u8(vsubq_u8(c, vdupq_n_u8('0')), vdupq_n_u8(10));
            words[i] = vandq_u8(vorrq_u8(vorrq_u8(letter, digit), vceqq_u8(c, vdupq_n_u8('_'))), places);
            vst1q_u8(text, vorrq_u8(c, vandq_u8(letter, vdupq_n_u8(fold))));
            seen = vorrq_u8(seen, c);
        }
        uint8x16_t sums = vpaddq_u8(vpaddq_u8(words[0], words[1]), vpaddq_u8(words[2], words[3]));
        masks[b] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
    }
    return vmaxvq_u8(seen) < 128;
}

static const Marker markers[] = {mark_scalar, mark_neon};
static const char *const marker_names[] = {"scalar", "neon"};
#define N_MARKERS 2

#else
static const Marker markers[] = {mark_scalar};
static const char *const marker_names[] = {"scalar"};
#define N_MARKERS 1
#endif

#endif
