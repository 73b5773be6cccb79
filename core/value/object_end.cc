#include "core/value/object_end.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

namespace reckon {
namespace {

constexpr size_t kBlockBytes = 32;

// A bit for each byte of the block that is `wanted`.
uint32_t places_of(char wanted, const char* block) {
#ifdef __SSE2__
  const auto half = [&](const char* at) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    return static_cast<uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))));
  };
  return half(block) | (half(block + 16) << 16);
#else
  uint32_t places = 0;
  for (size_t i = 0; i < kBlockBytes; ++i) places |= static_cast<uint32_t>(block[i] == wanted) << i;
  return places;
#endif
}

// The bits from each odd quote up to the next.
uint32_t between(uint32_t quotes) {
  for (const int shift : {1, 2, 4, 8, 16}) quotes ^= quotes << shift;
  return quotes;
}

}  // namespace

bool ObjectEnd::closes(char c) {
  if (escaped_) {
    escaped_ = false;
  } else if (c == '"') {
    in_string_ = !in_string_;
  } else if (in_string_) {
    escaped_ = c == '\\';
  } else if (c == '{') {
    ++depth_;
  } else if (c == '}') {
    return --depth_ == 0;
  }
  return false;
}

size_t ObjectEnd::scan(std::string_view piece) {
  for (size_t at = 0; at < piece.size(); at += kBlockBytes) {
    const char* const block = piece.data() + at;
    if (piece.size() - at < kBlockBytes || escaped_ || places_of('\\', block) != 0) {
      for (size_t i = at; i < std::min(at + kBlockBytes, piece.size()); ++i) {
        if (closes(piece[i])) return i + 1;
      }
      continue;
    }
    const uint32_t text = between(places_of('"', block)) ^ (in_string_ ? UINT32_MAX : 0);
    const uint32_t opening = places_of('{', block);
    in_string_ = false;
    for (uint32_t braces = (opening | places_of('}', block)) & ~text; braces != 0; braces &= braces - 1) {
      const int place = std::countr_zero(braces);
      depth_ += (size_t{(opening >> place) & 1} * 2) - 1;
      if (depth_ == 0) return at + place + 1;
    }
    in_string_ = (text >> (kBlockBytes - 1)) != 0;
  }
  return piece.size();
}

}  // namespace reckon
