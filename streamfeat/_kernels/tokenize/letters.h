/* Which bytes of ASCII text belong to words, 64 at a time, with SSE2 or NEON where there is one.
 *
 * `mark_letters` takes `n` blocks of 64 bytes. It sets bit i of masks[b] where byte 64 b + i is a letter, a digit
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

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <emmintrin.h>

/* x86 compares bytes as signed, so a range is first moved to begin at -128. */
static inline __m128i in_range(__m128i bytes, char first, char size) {
    return _mm_cmpgt_epi8(_mm_set1_epi8(size - 128), _mm_add_epi8(bytes, _mm_set1_epi8(128 - first)));
}

static int mark_letters(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {
    __m128i seen = _mm_setzero_si128();
    for (size_t b = 0; b < n; b++) {
        uint64_t mask = 0;
        for (int i = 0; i < 64; i += 16, text += 16) {
            __m128i c = _mm_loadu_si128((const __m128i *)text);
            __m128i letter = in_range(_mm_or_si128(c, _mm_set1_epi8(0x20)), 'a', 26);
            __m128i other = _mm_or_si128(in_range(c, '0', 10), _mm_cmpeq_epi8(c, _mm_set1_epi8('_')));
            mask |= (uint64_t)_mm_movemask_epi8(_mm_or_si128(letter, other)) << i;
            _mm_storeu_si128((__m128i *)text, _mm_or_si128(c, _mm_and_si128(letter, _mm_set1_epi8((char)fold))));
            seen = _mm_or_si128(seen, c);
        }
        masks[b] = mask;
    }
    return _mm_movemask_epi8(seen) == 0;
}

#elif (defined(__aarch64__) && !defined(__AARCH64EB__)) || defined(_M_ARM64)
#include <arm_neon.h>

/* NEON has no instruction that gathers a bit from each byte. Each byte keeps its own bit of eight, and
 * three rounds of pairwise sums bring eight bytes together. */
static int mark_letters(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {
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

#else
static int mark_letters(unsigned char *text, size_t n, unsigned char fold, uint64_t *masks) {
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
#endif

#endif
