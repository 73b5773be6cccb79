#include "adapters/auth/kubeconfig.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr std::string_view kServiceAccount = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr std::string_view kExecV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kExecV1Beta1 = "client.authentication.k8s.io/v1beta1";

struct File {
  std::string path;  // Empty for a Secret's text.
  Value content;
};

// A named cluster, user or context.
struct Entry {
  Value body;
  std::string file;
  std::string place;  // For messages.

  bool from_secret() const { return file.empty(); }
  std::string text(std::string_view field) const { return std::string(body[field].str()); }
  tl::unexpected<Error> wrong(std::string_view problem, std::string advice = {}) const {
    return fail(fmt::format("{}: {}", place, problem), std::move(advice));
  }
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string beside(const std::string& file, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  const size_t slash = file.rfind('/');
  return fmt::format("{}/{}", slash == std::string::npos ? "." : file.substr(0, slash), path);
}

// The first file that has the name wins, whole.
Result<Entry> find_entry(const std::vector<File>& files, std::string_view what, std::string_view name) {
  std::vector<std::string> paths;
  for (const File& file : files) {
    for (const Value& item : file.content[fmt::format("{}s", what)].items()) {
      if (item["name"].str() != name && to_json(item["name"]) != name) continue;
      return Entry{item[what], file.path,
                   file.path.empty() ? fmt::format("the kubeconfig's {}", what)
                                     : fmt::format("kubeconfig {}, {} \"{}\"", file.path, what, name)};
    }
    paths.push_back(file.path);
  }
  if (files[0].path.empty()) return fail(fmt::format("the kubeconfig lacks the {} that it refers to", what));
  return fail(fmt::format("kubeconfig {} has no {} \"{}\"", join(paths, ":"), what, name),
              "'kubectl config view' shows what it has");
}

Result<void> check_inline(const Entry& entry) {
  constexpr std::pair<std::string_view, std::string_view> kOutside[] = {{"certificate-authority", "names a file"},
                                                                        {"client-certificate", "names a file"},
                                                                        {"client-key", "names a file"},
                                                                        {"tokenFile", "names a file"},
                                                                        {"exec", "runs a program"},
                                                                        {"auth-provider", "needs a plugin"}};
  for (const auto& [field, what] : kOutside) {
    if (entry.from_secret() && !entry.body[field].empty())
      return entry.wrong(fmt::format("{} {}, and only inline data is accepted", field, what));
  }
  return {};
}

Result<void> read_path(const Entry& entry, std::string_view field, Material& material) {
  if (entry.body[field].empty()) return {};
  material.path = beside(entry.file, entry.text(field));
  if (const Result<std::string> content = read_file(material.path); !content && material.data.empty()) {
    return entry.wrong(fmt::format("{}: {}", field, content.error().message), content.error().advice);
  }
  return {};
}

Result<void> read_pem(const Entry& entry, std::string_view field, Material& material) {
  const std::string encoded = entry.text(fmt::format("{}-data", field));
  if (encoded.empty()) return read_path(entry, field, material);
  if (!entry.body[field].empty()) return entry.wrong(fmt::format("it has both {0} and {0}-data", field), "keep one");
  material.data = base64_decode(trim(encoded)).value_or("");
  if (material.data.find("-----BEGIN ") == std::string::npos) {
    return entry.wrong(fmt::format("{}-data is not PEM in base64", field));
  }
  return {};
}

Result<ServerAddress> read_server(const Entry& cluster) {
  std::string url(trim(cluster.body["server"].str()));
  const bool has_trust = !cluster.body["certificate-authority"].empty() ||
                         !cluster.body["certificate-authority-data"].empty() ||
                         cluster.body["insecure-skip-tls-verify"].is_true();
  if (url.find("://") == std::string::npos) url.insert(0, has_trust ? "https://" : "http://");
  std::optional<ServerAddress> address = parse_server_address(url);
  if (!address) return cluster.wrong("server must be a URL such as https://host:6443");
  return std::move(*address);
}

Result<void> read_route(const Entry& cluster, ClusterConfig& config) {
  config.compress = !cluster.body["disable-compression"].is_true();
  config.proxy_url = cluster.text("proxy-url");
  const std::string proxy = to_lower(config.proxy_url);
  if (!proxy.empty() && !proxy.starts_with("http://") && !proxy.starts_with("https://") &&
      !proxy.starts_with("socks5://")) {
    return cluster.wrong("proxy-url must start with http://, https:// or socks5://");
  }
  return {};
}

Result<void> read_trust(const Entry& cluster, ClusterConfig& config) {
  RECKON_TRY(read_pem(cluster, "certificate-authority", config.authority));
  config.insecure = cluster.body["insecure-skip-tls-verify"].is_true();
  if (config.insecure && !config.authority.empty()) {
    return cluster.wrong("it has both a certificate authority and insecure-skip-tls-verify", "keep one");
  }
  config.tls_server_name = cluster.text("tls-server-name");
  return {};
}

Value cluster_info(const Entry& cluster, const ClusterConfig& config) {
  const std::string authority =
      config.authority.path.empty() ? config.authority.data : read_file(config.authority.path).value_or("");
  return Value::object(
      {{"server", cluster.body["server"]},
       {"tls-server-name", cluster.body["tls-server-name"]},
       {"insecure-skip-tls-verify", cluster.body["insecure-skip-tls-verify"]},
       {"certificate-authority-data", Value(base64_encode(authority)).unless_empty()},
       {"proxy-url", cluster.body["proxy-url"]},
       {"disable-compression", cluster.body["disable-compression"]},
       {"config", cluster.body.at("/extensions/[name=client.authentication.k8s.io~1exec]/extension")}});
}

Result<void> read_exec(const Entry& user, const Entry& cluster, ClusterConfig& config) {
  const Value exec = user.body["exec"];
  ExecPlugin plugin;
  plugin.command = exec["command"].str();
  plugin.api_version = exec["apiVersion"].str();
  plugin.install_hint = trim(exec["installHint"].str());
  if (plugin.command.empty()) return user.wrong("exec has no command");
  if (plugin.api_version != kExecV1 && plugin.api_version != kExecV1Beta1) {
    return user.wrong(fmt::format("exec's apiVersion must be {} or {}", kExecV1, kExecV1Beta1));
  }
  const std::string_view mode = exec["interactiveMode"].str();
  if (mode != "Never" && mode != "IfAvailable" && (!mode.empty() || plugin.api_version == kExecV1)) {
    return user.wrong("exec's interactiveMode must be Never or IfAvailable, since an operator has no terminal");
  }
  if (plugin.command.find('/') != std::string::npos) plugin.command = beside(user.file, plugin.command);
  const auto text = [](const Value& value) { return value.is_string() ? std::string(value.str()) : to_json(value); };
  for (const Value& argument : exec["args"].items()) plugin.arguments.push_back(text(argument));
  std::map<std::string, std::string> variables;
  for (const Value& variable : exec["env"].items())
    variables[text(variable["name"])] = text(variable["value"].or_else(""));
  const Value spec =
      Value::object({{"interactive", false},
                     {"cluster", exec["provideClusterInfo"].is_true() ? cluster_info(cluster, config) : Value()}});
  const Value info = Value::object({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  variables["KUBERNETES_EXEC_INFO"] = to_json(info);
  for (const auto& [name, value] : variables) plugin.environment.push_back(fmt::format("{}={}", name, value));
  config.exec = std::move(plugin);
  return {};
}

bool is_text(const Value& value) { return !value || value.is_null() || value.is_string(); }

bool is_text_list(const Value& value) {
  return value.is_array() ? std::ranges::all_of(value.children(), &Value::is_string) : !value || value.is_null();
}

// A field that cannot be sent is an error: without it, requests would have other rights than the user meant.
Result<void> read_impersonation(Entry user, const Value& overrides, std::vector<std::string>& headers) {
  if (!overrides.empty()) user.body = apply_merge_patch(user.body, overrides);
  const Value extra = user.body["as-user-extra"];
  if (!is_text(user.body["as"]) || !is_text(user.body["as-uid"]))
    return user.wrong("as and as-uid must be strings", "put them in quotes");
  if (!is_text_list(user.body["as-groups"])) return user.wrong("as-groups must be a list of strings");
  if (!(extra.is_object() ? std::ranges::all_of(extra.children(), is_text_list) : extra.empty()))
    return user.wrong("as-user-extra must map each key to a list of strings");

  const auto add = [&](std::string_view name, const Value& value) {
    headers.push_back(fmt::format("Impersonate-{}: {}", name, trim(value.str())));
  };
  if (!user.body["as"].empty()) add("User", user.body["as"]);
  if (!user.body["as-uid"].empty()) add("Uid", user.body["as-uid"]);
  for (const Value& group : user.body["as-groups"].items()) add("Group", group);
  for (const auto& [key, values] : extra.members()) {
    for (const Value& value : values.items()) add("Extra-" + percent_encode(key), value);
  }
  if (!headers.empty() && trim(user.body["as"].str()).empty())
    return user.wrong("impersonation needs a user name", "give it in as, or with --as");
  if (!std::ranges::all_of(headers, is_header_text)) return user.wrong("a name to impersonate has a control character");
  return {};
}

Result<void> read_certificate(const Entry& user, ClusterConfig& config) {
  RECKON_TRY(read_pem(user, "client-certificate", config.certificate));
  if (config.certificate.empty()) return {};
  RECKON_TRY(read_pem(user, "client-key", config.key));
  if (config.key.empty()) return user.wrong("its client certificate needs a client key");
  return {};
}

// `login` is for basic authentication. One that is there already, from the server's URL, beats the user's.
Result<void> read_credentials(const Entry& user, const Entry& cluster, std::string& login, ClusterConfig& config) {
  if (!user.body["auth-provider"].empty())
    return user.wrong("auth-provider is not supported", "use an exec plugin such as kubelogin");
  RECKON_TRY(read_certificate(user, config));
  if (!login.empty()) return {};
  config.token.data = trim(user.body["token"].str());
  if (!is_header_text(config.token.data)) return user.wrong("the token has a control character");
  RECKON_TRY(read_path(user, "tokenFile", config.token));
  if (!user.body["username"].empty()) login = user.text("username") + ":" + user.text("password");
  if (!config.token.empty() && !login.empty()) return user.wrong("it has both a token and a username");
  const bool signed_in = !config.token.empty() || !config.certificate.empty() || !login.empty();
  return signed_in || user.body["exec"].empty() ? Result<void>() : read_exec(user, cluster, config);
}

Result<ClusterConfig> combine(const Entry& cluster, const Entry& user, const Value& impersonation) {
  RECKON_TRY(check_inline(cluster));
  RECKON_TRY(check_inline(user));
  Result<ServerAddress> server = read_server(cluster);
  RECKON_TRY(server);
  ClusterConfig config;
  config.server = server->url;
  RECKON_TRY(read_route(cluster, config));
  RECKON_TRY(read_impersonation(user, impersonation, config.headers));
  if (server->has_tls()) {  // The user's credentials never go out in the clear.
    RECKON_TRY(read_trust(cluster, config));
    RECKON_TRY(read_credentials(user, cluster, server->login, config));
  }
  if (!server->login.empty()) config.headers.push_back("Authorization: Basic " + base64_encode(server->login));
  return config;
}

Result<ClusterConfig> resolve(const std::vector<File>& files, std::string context_name, const Value& impersonation) {
  for (const File& file : files) {
    if (context_name.empty()) context_name = file.content["current-context"].str();
  }
  if (context_name.empty()) {
    return files[0].path.empty()
               ? fail("the kubeconfig has no current-context")
               : fail(fmt::format("kubeconfig {} has no current-context", files[0].path), "choose one with --context");
  }
  const Result<Entry> context = find_entry(files, "context", context_name);
  RECKON_TRY(context);
  const Result<Entry> cluster = find_entry(files, "cluster", context->text("cluster"));
  RECKON_TRY(cluster);
  // A user who is not there has no credentials, which will do behind a proxy that signs requests in.
  const Entry user =
      find_entry(files, "user", context->text("user")).value_or(Entry{{}, context->file, context->place});
  return combine(*cluster, user, impersonation);
}

Result<File> parse_file(const std::string& path, std::string_view text) {
  const std::string name = path.empty() ? "the kubeconfig" : "kubeconfig " + path;
  const Result<Value> content = parse_first_yaml_document(text);
  if (!content) return path.empty() ? fail(name + " is not YAML") : fail(name, content.error());
  if (!content->empty() && !content->is_object())
    return fail(name + " is not a mapping of clusters, users and contexts");
  return File{path, *content};
}

Result<File> load_file(const std::string& path) {
  const Result<std::string> text = read_file(path);
  if (!text) return fail("kubeconfig", text.error());
  return parse_file(path, *text);
}

Result<ClusterConfig> in_cluster_config(const std::string& host, const std::string& port, const Value& impersonation) {
  ClusterConfig config;
  config.server = host.find(':') == std::string::npos ? fmt::format("https://{}:{}", host, port)
                                                      : fmt::format("https://[{}]:{}", host, port);
  if (!parse_server_address(config.server)) return fail("KUBERNETES_SERVICE_HOST and _PORT do not make an address");
  config.token.path = fmt::format("{}/token", kServiceAccount);
  config.authority.path = fmt::format("{}/ca.crt", kServiceAccount);
  if (const Result<std::string> token = read_file(config.token.path); !token) {
    return fail(token.error().message, "set automountServiceAccountToken on the Pod, or give --kubeconfig");
  }
  RECKON_TRY(read_impersonation({{}, {}, "the Pod's service account"}, impersonation, config.headers));
  return config;
}

Result<ClusterConfig> load_list(const std::string& paths, const std::string& context, const Value& impersonation) {
  std::vector<File> files;
  for (const std::string_view path : split(paths, ':')) {
    Result<File> file = load_file(std::string(path));
    if (!file && file.error().code == ErrorCode::kNotFound) continue;
    RECKON_TRY(file);
    files.push_back(std::move(*file));
  }
  if (files.empty()) {
    return fail(fmt::format("there is no kubeconfig at {}", paths), "name one with --kubeconfig or KUBECONFIG",
                ErrorCode::kNotFound);
  }
  return resolve(files, context, impersonation);
}

}  // namespace

Result<ClusterConfig> load_cluster_config(const std::string& path, const std::string& context,
                                          const Value& impersonation) {
  if (!path.empty()) {
    const Result<File> file = load_file(path);
    RECKON_TRY(file);
    return resolve({*file}, context, impersonation);
  }
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  const std::string port = environment("KUBERNETES_SERVICE_PORT");
  const bool in_pod = !host.empty() && !port.empty() && context.empty();
  const bool has_account = in_pod && access(fmt::format("{}/token", kServiceAccount).c_str(), R_OK) == 0;
  if (const std::string paths = environment("KUBECONFIG"); !paths.empty()) {
    Result<ClusterConfig> listed = load_list(paths, context, impersonation);
    if (listed || listed.error().code != ErrorCode::kNotFound || !has_account) return listed;
  }
  const std::string home = environment("HOME") + "/.kube/config";
  // In a Pod with no token and no kubeconfig, the missing token is the cause to name.
  if (has_account || (in_pod && access(home.c_str(), F_OK) != 0)) return in_cluster_config(host, port, impersonation);
  return load_list(home, context, impersonation);
}

Result<ClusterConfig> parse_inline_kubeconfig(std::string_view text) {
  if (trim(text).empty()) return fail("the Secret holds no kubeconfig");
  const Result<File> file = parse_file("", text);
  RECKON_TRY(file);
  return resolve({*file}, "", {});
}

bool is_header_text(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; });
}

}  // namespace reckon
