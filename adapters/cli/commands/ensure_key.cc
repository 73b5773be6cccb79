#include <fmt/core.h>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/cluster.h"
#include "adapters/cli/output.h"
#include "adapters/config/configuration.h"
#include "adapters/kube/resource.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "store/key_file.h"

namespace reckon {
namespace {

constexpr int kMostAttempts = 5;

// No manifest holds the Secret, so a tool that finds its own marks on it would prune it. Argo CD may track by a label
// of any name, which is why it is also told.
constexpr std::string_view kDisowned = R"({"metadata": {
  "labels": {"app.kubernetes.io/instance": null, "applyset.kubernetes.io/part-of": null},
  "annotations": {
    "kubectl.kubernetes.io/last-applied-configuration": null,
    "argocd.argoproj.io/tracking-id": null,
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous"}}})";

Resource secrets() { return {"v1", std::string(kSecret.resource)}; }

bool has_key(const Value& secret) { return !secret.at("/data/key").empty(); }

// Either request fails with a conflict if another has made a key meanwhile.
HttpRequest request_for(const Key& key, const Value& secret) {
  Value patch = parse_json(kDisowned).value_or(Value());
  if (!has_key(secret)) patch = patch.with("/data/key", base64_encode(random_key()));
  if (secret) {
    constexpr std::string_view kVersion = "/metadata/resourceVersion";
    return {Method::kPatch, secrets().object_path(key), to_json(patch.with(kVersion, secret.at(kVersion)))};
  }
  const Value blank = Value::object({{"apiVersion", kSecret.api_version},
                                     {"kind", kSecret.kind},
                                     {"metadata", Value::object({{"name", key.name()}})}});
  return {Method::kPost, secrets().collection_path(key.ns()), to_json(apply_merge_patch(blank, patch))};
}

// Whether it made one.
Result<bool> ensure_key(Process& process, const Key& key) {
  const auto failed = [&](const HttpResponse& response, std::string_view verb) {
    return fail(
        fmt::format("{}: {}", key.to_string(), failure_of(response, secrets().action(verb, key.ns())).message()),
        "check that the namespace exists, and the rights to get, create and patch it");
  };
  for (int attempt = 1;; ++attempt) {
    const HttpResponse found = process.get({.path = secrets().object_path(key)});
    const Value secret = found.ok() ? reply_of(found) : Value();
    if (!secret.is_object() && !means_object_missing(found)) return failed(found, "get");
    const HttpResponse written = process.get(request_for(key, secret));
    if (written.ok()) return !has_key(secret);
    if (written.status != http::kConflict || attempt == kMostAttempts)
      return failed(written, secret ? "patch" : "create");
  }
}

Result<Exit> run(const Arguments& arguments) {
  const Result<std::string> name = arguments.required("secret");
  RECKON_TRY(name);
  const std::vector<std::string_view> parts = split(*name, '/');
  if (parts.size() != 2 || !is_namespace_name(parts[0]) || !is_path_segment(parts[1]))
    return fail(fmt::format("--secret takes NAMESPACE/NAME, not \"{}\"", *name));
  Process process;
  RECKON_TRY(connect_as_flagged(process, arguments));
  const Key key(kSecret, parts[0], parts[1]);
  const Result<bool> made = ensure_key(process, key);
  RECKON_TRY(made);
  print(printable(fmt::format("{} {}.", key.to_string(), *made ? "has a new key" : "keeps its key")) + "\n");
  return Exit::kSuccess;
}

}  // namespace

Command ensure_key_command() {
  return {.name = "ensure-key",
          .operands = "",
          .summary = "Make a Secret hold a key for the log, unless it has one, and keep it from being pruned",
          .example = "reckon ensure-key --secret reckon-system/reckon-key",
          .flags = with_cluster_flags({{"secret", "NAMESPACE/NAME", "The Secret; its entry 'key' is never replaced"}}),
          .run = run};
}

}  // namespace reckon
