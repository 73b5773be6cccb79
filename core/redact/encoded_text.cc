#include "core/redact/encoded_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <string>

#include "reckon/text.h"

namespace reckon {
namespace {

using namespace std::string_view_literals;

constexpr int kMostLayers = 4;
constexpr size_t kShortestRun = 16;
constexpr size_t kShortestPacked = 20;
constexpr size_t kShortestWrappedLine = 60;

// gzip, zip, zstd, bzip2, xz, lz4, Kubernetes' protobuf, and zlib at each level.
constexpr std::string_view kPackedHeads[] = {"\x1f\x8b\x08", "PK\x03\x04",  "\x28\xb5\x2f\xfd", "BZh",
                                             "\xfd\x37zXZ",  "\x04\"M\x18", "k8s\0"sv};
constexpr std::string_view kZlibHeads[] = {"\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"};

bool is_base64(char c) { return absl::ascii_isalnum(c) || c == '+' || c == '/' || c == '-' || c == '_'; }

size_t end_of_run(std::string_view text, size_t at) {
  for (size_t line = at; at < text.size(); ++at) {
    if (is_base64(text[at])) continue;
    if (text[at] != '\n' || at - line < kShortestWrappedLine || (at - line) % 4 != 0) break;
    line = at + 1;
  }
  return at;
}

std::string from_base64(std::string_view run) {
  std::string standard;
  for (const char c : run) {
    if (c != '\n') standard += c == '-' ? '+' : c == '_' ? '/' : c;
  }
  if (standard.size() % 4 == 1) standard.pop_back();
  standard.append((4 - standard.size() % 4) % 4, '=');
  return base64_decode(standard).value_or("");
}

std::string from_hex(std::string_view digits) { return absl::HexStringToBytes({digits.data(), digits.size()}); }

std::string from_percent(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escape = text[at] == '%' && at + 2 < text.size() && absl::ascii_isxdigit(text[at + 1]) &&
                        absl::ascii_isxdigit(text[at + 2]);
    plain += escape ? from_hex(text.substr(at + 1, 2))[0] : text[at] == '+' ? ' ' : text[at];
    at += escape ? 2 : 0;
  }
  return plain;
}

bool begins_with_any(std::string_view bytes, std::span<const std::string_view> heads) {
  return bytes.size() >= kShortestPacked &&
         std::ranges::any_of(heads, [&](std::string_view head) { return bytes.starts_with(head); });
}

bool begins_as_text(std::string_view bytes) {
  return std::ranges::all_of(bytes.substr(0, 12),
                             [](char c) { return absl::ascii_isprint(c) || absl::ascii_isspace(c); });
}

bool encodes(std::string_view text, TextTest test, int layers) {
  if (layers == 0 || text.size() < kShortestRun) return false;
  const auto passes = [&](const std::string& bytes) {
    return begins_with_any(bytes, kPackedHeads) ||
           (begins_as_text(bytes) && (test(bytes) || encodes(bytes, test, layers - 1)));
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t begin = std::exchange(at, end_of_run(text, at));
    const std::string_view run = text.substr(begin, at - begin);
    if (run.size() < kShortestRun) continue;
    if (std::ranges::all_of(run, absl::ascii_isxdigit)) {
      // Not zlib, whose head is so short that some digests have it.
      if (passes(from_hex(run))) return true;
      continue;
    }
    // gzip and zip, also behind a label such as "v1/".
    if (run.find("H4sIA") != std::string_view::npos || run.find("UEsDBB") != std::string_view::npos) return true;
    const std::string bytes = from_base64(run);
    if (passes(bytes) || begins_with_any(bytes, kZlibHeads)) return true;
  }
  const bool escaped = text.find("%3A") != std::string_view::npos || text.find("%3a") != std::string_view::npos;
  return escaped && passes(from_percent(text));
}

}  // namespace

bool encodes(std::string_view text, TextTest test) { return encodes(text, test, kMostLayers); }

bool has_key(std::string_view text, std::string_view key, std::string_view value) {
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const bool after_escaped_newline = text.substr(0, at).ends_with("\\n");
    if (at > 0 && absl::ascii_isalnum(text[at - 1]) && !after_escaped_newline) continue;
    const size_t colon = text.find_first_not_of("\\\"' ", at + key.size());
    if (colon == std::string_view::npos || text[colon] != ':') continue;
    if (value.empty()) return true;
    const std::string_view rest = text.substr(std::min(text.find_first_not_of("\\\"' ", colon + 1), text.size()));
    if (rest.starts_with(value) && (rest.size() == value.size() || !absl::ascii_isalnum(rest[value.size()])))
      return true;
  }
  return false;
}

}  // namespace reckon
