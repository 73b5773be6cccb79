#include "replay/serve/access_review.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "reckon/json.h"

namespace reckon {
namespace {

constexpr std::string_view kProtobufMagic{"k8s\0", 4};

uint64_t take_number(std::string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return number;
}

// All fields on the way to the verb are strings or messages, so each has a length.
std::string_view protobuf_field(std::string_view message, uint64_t wanted) {
  while (!message.empty()) {
    const uint64_t number = take_number(message) >> 3;
    const uint64_t length = take_number(message);
    if (number == wanted) return message.substr(0, length);
    message.remove_prefix(std::min<uint64_t>(length, message.size()));
  }
  return {};
}

std::string verb_in(std::string_view body) {
  if (!body.starts_with(kProtobufMagic)) {
    const Value spec = parse_json(body).value_or(Value())["spec"];
    return std::string(spec["resourceAttributes"].or_else(spec["nonResourceAttributes"])["verb"].str());
  }
  body.remove_prefix(kProtobufMagic.size());
  for (const uint64_t number : {2, 2, 1, 2}) body = protobuf_field(body, number);  // raw.spec.resourceAttributes.verb
  return std::string(body);
}

}  // namespace

KubernetesApi::Reply review_access(std::string_view body) {
  const std::string verb = verb_in(body);
  const bool allowed = verb == "get" || verb == "list" || verb == "watch";
  const Value status = Value::object({{"allowed", allowed}, {"reason", allowed ? Value() : "a history is read-only"}});
  return {201, to_json(Value::object({{"apiVersion", "authorization.k8s.io/v1"},
                                      {"kind", "SelfSubjectAccessReview"},
                                      {"spec", Value::object()},
                                      {"status", status}}))};
}

}  // namespace reckon
