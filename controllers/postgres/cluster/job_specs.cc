#include "controllers/postgres/cluster/job_specs.h"

#include <fmt/core.h>

#include <utility>

#include "controllers/postgres/comparable.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kPodSpec = "/spec/template/spec";

constexpr std::pair<std::string_view, std::string_view> kInitdbOptions[] = {
    {"--encoding", "encoding"},  {"--lc-collate", "localeCollate"},       {"--lc-ctype", "localeCType"},
    {"--locale", "locale"},      {"--locale-provider", "localeProvider"}, {"--icu-locale", "icuLocale"},
    {"--icu-rules", "icuRules"}, {"--builtin-locale", "builtinLocale"}};

// The stem of their flags, folders and volumes, and their field.
constexpr std::pair<std::string_view, std::string_view> kInitdbScripts[] = {
    {"post-init-sql", "postInitSQL"},
    {"post-init-application-sql", "postInitApplicationSQL"},
    {"post-init-template-sql", "postInitTemplateSQL"}};

// One argument that the instance manager splits again as a shell would.
std::string shell_join(const Value& words) {
  std::vector<std::string> quoted;
  for (const Value& word : words.items()) {
    if (!word.empty() && percent_encode(word.str(), "-._=/") == word.str()) {
      quoted.emplace_back(word.str());
      continue;
    }
    std::string text = "'";
    for (const char c : word.str()) text += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    quoted.push_back(text + "'");
  }
  return join(quoted, " ");
}

// The kubelet expands $(NAME) and $$ in a command, which would change SQL's dollar quotes.
std::string escape_expansion(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

Value appended_at(const Value& object, std::string_view pointer, const Value& item) {
  return object.with(pointer, object.at(pointer).appended(item));
}

// Mounts one key of a Secret or a ConfigMap as `file`.
Value with_file(const Value& spec, bool is_secret, const Value& reference, std::string_view file, const Value& mount) {
  const Value source =
      Value::object({{is_secret ? "secretName" : "name", reference["name"]},
                     {"items", Value::array({Value::object({{"key", reference["key"]}, {"path", file}})})}});
  const Value volume = Value::object({{"name", mount["name"]}, {is_secret ? "secret" : "configMap", source}});
  return appended_at(appended_at(spec, "/volumes", volume), "/containers/0/volumeMounts", mount);
}

Value job(const PodInputs& inputs, std::string_view role, const Value& arguments) {
  const std::string name = fmt::format("{}-{}", inputs.instance, role);
  const Value labels = inputs.labels().with_member(kJobRoleLabel, role);
  return Value::object(
             {{"apiVersion", kJob.api_version},
              {"kind", kJob.kind},
              {"metadata", Value::object({{"name", name}, {"namespace", inputs.cluster.ns()}, {"labels", labels}})}})
      .with("/spec/template/metadata/labels", labels)
      .with(kPodSpec, inputs.spec(name, role, arguments).with_member("restartPolicy", "Never"));
}

Value with_wal_flag(const PodInputs& inputs, const Value& arguments) {
  return inputs.cluster.at("/spec/walStorage").is_object()
             ? arguments.appended("--pg-wal").appended("/var/lib/postgresql/wal/pg_wal")
             : arguments;
}

Value initdb_flags(const Value& initdb, const Value& log_level) {
  if (!initdb["options"].empty()) return initdb["options"];
  Value flags = Value::array({initdb["dataChecksums"].is_true() ? "-k" : Value(),
                              log_level == "debug" || log_level == "trace" ? "-d" : Value()});
  for (const auto& [flag, field] : kInitdbOptions) {
    if (!initdb[field].empty()) flags = flags.appended(fmt::format("{}={}", flag, initdb[field].str()));
  }
  const int64_t segment = initdb["walSegmentSize"].integer();
  return segment == 0 ? flags : flags.appended(fmt::format("--wal-segsize={}", segment));
}

// The instance manager runs a folder's files in the order of their names: those from Secrets first.
Value with_scripts(Value spec, std::string_view stem, const Value& references) {
  const Value all = concatenated(references["secretRefs"], references["configMapRefs"]);
  for (size_t i = 0; i < all.size(); ++i) {
    const std::string number = fmt::format("{:0{}}", i, std::to_string(all.size()).size());
    const std::string file = number + ".sql";
    const Value mount = volume_mount(fmt::format("{}-{}", number, stem), fmt::format("/etc/{}/{}", stem, file));
    spec = with_file(spec, i < references["secretRefs"].size(), all.item(i), file,
                     mount.with_member("subPath", file).with_member("readOnly", true));
  }
  return spec;
}

Value initdb_job(const PodInputs& inputs) {
  const Value initdb = inputs.cluster.at("/spec/bootstrap/initdb");
  const auto references = [&](std::string_view field) { return comparable(initdb[fmt::format("{}Refs", field)]); };
  const bool has_app = !initdb["database"].empty() && !initdb["owner"].empty();
  Value arguments = Value::array({"init"});
  const auto add = [&](std::string_view flag, std::string_view text) {
    arguments = arguments.appended(fmt::format("--{}", flag)).appended(escape_expansion(text));
  };
  add("initdb-flags", shell_join(initdb_flags(initdb, inputs.cluster.at("/spec/logLevel"))));
  for (const auto& [stem, field] : kInitdbScripts) {
    if (!initdb[field].empty()) add(stem, shell_join(initdb[field]));
  }
  if (has_app) {
    add("app-db-name", initdb["database"].str());
    add("app-user", initdb["owner"].str());
  }
  arguments = with_wal_flag(inputs, arguments);
  for (const auto& [stem, field] : kInitdbScripts) {
    if (references(field)) add(fmt::format("{}-refs-folder", stem), fmt::format("/etc/{}", stem));
  }

  const Value made = job(inputs, initdb["import"] ? "import" : "initdb", arguments);
  Value spec = made.at(kPodSpec);
  if (has_app && !initdb["import"]) {
    const Value source =
        Value::object({{"name", app_secret_name(inputs.cluster)}, {"key", "username"}, {"optional", false}});
    spec = appended_at(spec, "/containers/0/env",
                       Value::object({{"name", "APP_USERNAME"}}).with("/valueFrom/secretKeyRef", source));
  }
  for (const auto& [stem, field] : kInitdbScripts) spec = with_scripts(spec, stem, references(field));
  return made.with(kPodSpec, spec);
}

// The CA that the object store's certificate is checked against.
Value with_endpoint_ca(const Value& spec, const Value& cluster_spec, const Object& backup) {
  const Value recovery = cluster_spec.at("/bootstrap/recovery");
  const Value status = backup.at("/status");
  const Value store =
      status["endpointCA"] ? status : external_cluster(cluster_spec, recovery["source"])["barmanObjectStore"];
  const Value ca = recovery.at("/backup/endpointCA").or_else(store["endpointCA"]);
  if (ca["name"].empty() || ca["key"].empty()) return spec;
  const bool azure = store["azureCredentials"] || status["azureCredentials"];
  return appended_at(
      with_file(spec, true, ca, "restore-barman-ca.crt",
                volume_mount("barman-endpoint-ca", "/controller/certificates/")),
      "/containers/0/env",
      env_variable(azure ? "REQUESTS_CA_BUNDLE" : "AWS_CA_BUNDLE", "/controller/certificates/restore-barman-ca.crt"));
}

Value recovery_job(const PodInputs& inputs, const Origin& origin) {
  const auto flag = [&](std::string_view name, std::string_view annotation) {
    const Value text = origin.data.annotation(annotation);
    return text.empty() ? Value() : fmt::format("--{}={}", name, text.str());
  };
  const Value arguments = origin.data ? Value::array({"restoresnapshot", flag("backuplabel", kLabelFileAnnotation),
                                                      flag("tablespacemap", kTablespaceMapAnnotation)})
                                      : Value::array({"restore"});
  const Value made = job(inputs, origin.data ? "snapshot-recovery" : "full-recovery", with_wal_flag(inputs, arguments));
  return made.with(kPodSpec, with_endpoint_ca(made.at(kPodSpec), inputs.cluster.at("/spec"), origin.backup));
}

}  // namespace

Value join_job(const PodInputs& inputs) {
  return job(
      inputs, kJoinRole,
      with_wal_flag(inputs, Value::array({"join", "--parent-node", fmt::format("{}-rw", inputs.cluster.name())})));
}

Value first_primary_job(const PodInputs& inputs, const Origin& origin) {
  const Value bootstrap = inputs.cluster.at("/spec/bootstrap");
  if (bootstrap["recovery"]) return recovery_job(inputs, origin);
  return bootstrap["pg_basebackup"] ? job(inputs, "pgbasebackup", with_wal_flag(inputs, Value::array({"pgbasebackup"})))
                                    : initdb_job(inputs);
}

Value major_upgrade_job(const PodInputs& inputs, const Value& target) {
  const Value made = job({inputs.view, inputs.cluster, target.without("/extensions"), inputs.instance},
                         kMajorUpgradeRole, Value::array({"upgrade", "execute", "/controller/old/bindir.txt"}));
  // pg_upgrade needs both versions' programs, so this copies the old ones.
  const Value prepare = Value::object(
      {{"name", "prepare"},
       {"image", inputs.image["image"]},
       {"command", Value::array({"/controller/manager", "instance", "upgrade", "prepare", "/controller/old"})}});
  Value spec = appended_at(made.at(kPodSpec), "/initContainers", inputs.completed(prepare));
  spec = with_extensions(spec, inputs.image["extensions"], "ext", "/extensions");
  spec = with_extensions(spec, target["extensions"], "new", "/new-extensions");
  constexpr std::string_view kLabels = "/spec/template/metadata/labels";
  return made.with(kPodSpec, spec)
      .with("/spec/backoffLimit", 0)
      .with(kLabels, made.at(kLabels).with_member(kRoleLabel, "primary").with_member(kOldRoleLabel, "primary"));
}

}  // namespace reckon::postgres
