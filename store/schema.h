// Cap'n Proto and our generated schema. Heavy: include it only in .cc files.
#pragma once

#include <kj/string.h>

#ifdef __clang__
// Cap'n Proto 0.9 counts on reversed forms of these, which the final C++20 rules do not allow.
namespace kj {
inline bool operator==(const char* a, const StringPtr& b) { return b.operator==(StringPtr(a)); }
inline bool operator!=(const char* a, const StringPtr& b) { return b.operator!=(StringPtr(a)); }
}  // namespace kj
#endif

#include <capnp/message.h>
#include <capnp/serialize-packed.h>
#include <schemas/log.capnp.h>
