#include "adapters/recorder/secret_masking.h"

#include <fmt/core.h>

#include "reckon/json.h"
#include "reckon/text.h"
#include "store/seal.h"

namespace reckon {
namespace {

constexpr size_t kHashBytes = 9;

}  // namespace

StandIns::StandIns(const EngineSettings& settings, std::string_view secret)
    : key_(keyed_hash("reckon stand-in key", secret)),
      redactor_(settings, [this](const Value& value) { return stand_in_for(value); }) {}

Value StandIns::replace_in(const Key& type, const Value& object) {
  uid_ = object.member("metadata").member("uid");
  return redactor_.object(type, object);
}

Value StandIns::stand_in_for(const Value& value) const {
  return fmt::format("<masked:{}>",
                     base64_encode(keyed_hash(key_, to_json(Value::array({uid_, value}))).substr(0, kHashBytes)));
}

}  // namespace reckon
