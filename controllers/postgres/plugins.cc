#include "controllers/postgres/plugins.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/plugin_questions.h"
#include "controllers/postgres/protocol/spec.h"
#include "controllers/postgres/protocol/whole_number.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kNameLabel = "cnpg.io/pluginName";
constexpr std::string_view kServiceFinalizer = "cnpg.io/cleanupPlugin";
constexpr Duration kRound = 10 * kMinute;

Value names_in(const Value& spec) {
  Value names;
  for (const Value& plugin : enabled_plugins(spec)) names = including(names, plugin["name"]);
  for (const Value& external : spec["externalClusters"].items()) {
    if (external.at("/plugin/enabled") != false) names = including(names, external.at("/plugin/name"));
  }
  return names ? sorted(names) : names;
}

// Without what changes all the time, or each change would be a new question.
Value definition_of(const Object& object, std::initializer_list<std::string_view> status_fields) {
  const Value metadata = Value::object(
      {{"name", object.name()},
       {"namespace", object.ns()},
       {"uid", object.uid()},
       {"labels", object.at("/metadata/labels")},
       {"annotations",
        object.at("/metadata/annotations").with_member("kubectl.kubernetes.io/last-applied-configuration", {})}});
  Value status = Value::object();
  for (const std::string_view field : status_fields)
    status = status.with_member(field, object.at(fmt::format("/status/{}", field)));
  return Value::object({{"apiVersion", object.key().api_version()},
                        {"kind", object.key().kind()},
                        {"metadata", metadata},
                        {"spec", object.at("/spec")},
                        {"status", status}});
}

std::string address_of(const Object& service, int64_t port) {
  const std::string_view ip = service.str("/spec/clusterIP");
  if (ip.empty() || ip == "None") return fmt::format("dns:///{}.{}.svc:{}", service.name(), service.ns(), port);
  return ip.find(':') == std::string_view::npos ? fmt::format("ipv4:{}:{}", ip, port)
                                                : fmt::format("ipv6:[{}]:{}", ip, port);
}

// The first hook that the plugin needs and reckon does not call, or "". A change of labels is all that a Pod's PATCH
// would be.
std::string uncalled_hook(const Value& description) {
  for (const Value& hook : description["lifecycle"].items()) {
    const bool known = hook["kind"] == kPod.kind || hook["kind"] == kJob.kind;
    for (const Value& operation : hook["operations"].items()) {
      if (!known || operation == "DELETE") return fmt::format("{} of a {}", operation.str(), hook["kind"].str());
    }
  }
  return {};
}

}  // namespace

Plugins::Plugins(const View& view, const Object& cluster) : view_(view), names_(names_in(cluster.at("/spec"))) {
  if (!any()) return;
  definition_ = definition_of(cluster, {"currentPrimary", "image", "pgDataImageInfo"});
  const Value home = view.setting("OPERATOR_NAMESPACE");
  const auto services = home.empty() ? Attempt<std::vector<Object>>() : view.try_list(kService, home.str(), kNameLabel);
  services_ = services.value;
  if (home.empty()) {
    note(kPhaseUnknownPlugin, "Plugins are looked for in OPERATOR_NAMESPACE, which is not set");
  } else if (services.failed()) {
    note(kPhasePluginFailure, fmt::format("Cannot list the plugins' Services: {}", services.message.str()));
  } else if (!services.known()) {
    note({}, "the plugins' Services to be listed");
  } else {
    for (const Value& name : names_.items()) find(name);
  }
}

void Plugins::note(std::string_view failure_phase, std::string why) {
  if (!phase.empty() || (!obstacle.empty() && failure_phase.empty())) return;
  phase = failure_phase;
  obstacle = std::move(why);
}

void Plugins::find(const Value& name) {
  const auto service = std::ranges::find_if(
      services_, [&](const Object& one) { return one.label(kNameLabel) == name && !one.deleting(); });
  if (service == services_.end()) {
    return note(kPhaseUnknownPlugin, fmt::format("No Service in namespace {} has the label {}={}",
                                                 view_.setting("OPERATOR_NAMESPACE").str(), kNameLabel, name.str()));
  }
  const int64_t port = parse_whole<uint16_t>(service->annotation("cnpg.io/pluginPort").str()).value_or(0);
  const Object client =
      get_if_readable(view_, kSecret, *service, service->annotation("cnpg.io/pluginClientSecret").str());
  const Object server =
      get_if_readable(view_, kSecret, *service, service->annotation("cnpg.io/pluginServerSecret").str());
  if (port == 0 || !client || !server) {
    return note(kPhasePluginFailure,
                fmt::format("Service {} needs an annotation {}", service->name(),
                            port == 0 ? "cnpg.io/pluginPort with a port"
                            : !client ? "cnpg.io/pluginClientSecret that names a readable Secret"
                                      : "cnpg.io/pluginServerSecret that names a readable Secret"));
  }
  Plugin plugin{
      Value::object({{"name", name},
                     {"address", address_of(*service, port)},
                     {"serverName", service->annotation("cnpg.io/pluginServerName").or_else(service->name())}}),
      Value::object({{"certificate", client.at("/data/tls.crt")},
                     {"key", client.at("/data/tls.key")},
                     {"server", server.at("/data/tls.crt")},
                     {"authority", server.at("/data/ca.crt")}}),
      {}};
  plugin.description = ask(kDescribePlugin, plugin, {});
  if (const std::string hook = uncalled_hook(plugin.description); !hook.empty())
    return note(kPhasePluginFailure,
                fmt::format("Plugin {} needs a hook that reckon does not call: {}", name.str(), hook));
  if (plugin.description) described_.push_back(plugin);
}

Value Plugins::ask(const QuestionType& type, const Plugin& plugin, const Value& arguments) {
  const std::string_view name = plugin.endpoint.member("name").str();
  const Attempt<Value> answer =
      view_.try_ask(question(type, arguments.with_member("plugin", plugin.endpoint), plugin.secret));
  if (answer.failed()) note(kPhasePluginFailure, fmt::format("Plugin {}: {}", name, answer.message.str()));
  if (!answer.known()) note({}, fmt::format("plugin {} to answer", name));
  return answer.known() ? answer.value : Value();
}

Value Plugins::shape(std::string_view operation, Value object) {
  if (described_.size() < names_.size()) return {};
  for (const Plugin& plugin : described_) {
    const auto applies = [&](const Value& hook) {
      return hook["kind"] == object["kind"] && hook["operations"].contains(operation);
    };
    if (std::ranges::none_of(plugin.description.member("lifecycle").children(), applies)) continue;
    const Value answer = ask(kLifecycleHook, plugin,
                             Value::object({{"operation", operation}, {"cluster", definition_}, {"object", object}}));
    if (!answer) return {};
    object = answer["object"];
  }
  return object;
}

bool Plugins::call(std::string_view hook, Plan& plan, const Object& backup) {
  if (described_.size() < names_.size()) return false;
  const int64_t round = view_.now() / kRound;
  for (const Plugin& plugin : described_) {
    if (!plugin.description["reconciles"].contains(backup ? kBackup.kind : kCluster.kind)) continue;
    plan.wake_at((round + 1) * kRound);
    const Value answer = ask(kReconcilerHook, plugin,
                             Value::object({{"hook", hook},
                                            {"cluster", definition_},
                                            {"backup", backup ? definition_of(backup, {}) : Value()},
                                            {"round", round}}));
    if (answer["stop"].is_true())
      note({}, fmt::format("plugin {}, which has stopped the work", plugin.endpoint["name"].str()));
    if (!answer || answer["stop"].is_true()) return false;
  }
  return true;
}

void Plugins::report(Change& status) const {
  if (described_.size() < names_.size()) return;
  const Value before = status.at("/status/pluginStatus");
  Value entries;
  for (const Plugin& plugin : described_) {
    const Value name = plugin.endpoint["name"];
    entries = entries.appended(
        merged(item_named(before, name), Value::object({{"name", name},
                                                        {"version", plugin.description["version"]},
                                                        {"capabilities", plugin.description["capabilities"]}})));
  }
  status.set("/status/pluginStatus", entries);
}

std::vector<Change> Plugins::released_services() const {
  std::vector<Change> changes;
  for (const Object& service : services_) {
    if (service.deleting()) changes.push_back(Change::edit(service).remove_finalizer(kServiceFinalizer));
  }
  return changes;
}

}  // namespace reckon::postgres
