#include "controllers/postgres/service.h"

#include <algorithm>

#include "controllers/postgres/comparable.h"
#include "reckon/json.h"
#include "reckon/pointer.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kLastApplied = "cnpg.io/lastAppliedSpec";

Value last_applied(const Value& annotation) { return comparable(parse_json(annotation.str()).value_or(Value())); }

// A merge patch replaces the list, so it must repeat the node ports.
Value ports_as_stored(const Value& spec, const Value& stored) {
  Value ports = Value::array();
  for (Value port : spec["ports"].items()) {
    port = port.with_member("protocol", port["protocol"].or_else("TCP"))
               .with_member("targetPort", port["targetPort"].or_else(port["port"]));
    for (const Value& old : stored.items()) {
      if (spec["type"] != "ClusterIP" && old["port"] == port["port"] && old["protocol"] == port["protocol"])
        port = port.with_member("nodePort", port["nodePort"].or_else(old["nodePort"]));
    }
    ports = ports.appended(port);
  }
  return ports;
}

}  // namespace

Value service_spec(const Value& wishes, const Value& port, const Value& selector) {
  const Value ports = wishes["ports"];
  const bool has_port = std::ranges::any_of(ports.children(), [&](const Value& other) {
    return other["name"] == port["name"] || other["port"] == port["port"];
  });
  return comparable(wishes.with_member("type", wishes["type"].or_else("ClusterIP"))
                        .with_member("ports", has_port ? ports : ports.appended(port))
                        .with_member("selector", selector));
}

void set_service_spec(Change& service, const Value& spec) {
  const Value before = last_applied(service.at(pointer_to("/metadata/annotations", kLastApplied)));
  for (const auto& [field, value] : before.members()) {
    if (!spec[field]) service.set(pointer_to("/spec", field), {});
  }
  for (const auto& [field, value] : spec.members())
    service.set(pointer_to("/spec", field),
                field == "ports" ? ports_as_stored(spec, service.at("/spec/ports")) : value);
  if (before != spec) service.annotate(kLastApplied, to_json(spec));
}

bool service_spec_has_changed(const Object& service, const Value& spec) {
  const Value before = last_applied(service.annotation(kLastApplied));
  return before && before != spec;
}

}  // namespace reckon::postgres
