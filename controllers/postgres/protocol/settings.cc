#include "controllers/postgres/protocol/settings.h"

#include "reckon/config.h"

namespace reckon::postgres {

Value setting(const View& view, const ConfigKey& key) {
  const Value value = view.setting(key.name);
  return value ? value : parse_config_value(key, key.fallback).value_or(Value());
}

}  // namespace reckon::postgres
