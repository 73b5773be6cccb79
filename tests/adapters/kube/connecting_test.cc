// What a kubeconfig and the environment mean. The expected results are kubectl 1.34's, and those of Go's NO_PROXY.
#include <fmt/core.h>

#include <cstdlib>

#include "adapters/auth/credentials.h"
#include "adapters/http/client/proxy.h"
#include "store/io/files.h"
#include "tests/adapters/kube/fakes.h"
#include "tests/support/temporary_directory.h"

namespace reckon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n"
      "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: {}, user: {{{}}}}}]\n",
      cluster, user.empty() ? "other" : "u", user);
}

constexpr std::string_view kTls = "server: 'https://h'";
constexpr std::string_view kPlain = "server: 'http://h'";

class Kubeconfig : public testing::Test {
 protected:
  Result<ClusterConfig> load(const std::string& text, const Value& as = {}) {
    EXPECT_TRUE(write_file(root / "config", text));
    return load_cluster_config(root / "config", "", as);
  }

  // Those of a request, or the error.
  std::vector<std::string> headers(const std::string& text, const Value& as = {}) {
    const Result<ClusterConfig> config = load(text, as);
    if (!config) return {config.error().message};
    Credentials credentials(loop, *config);
    return headers(credentials);
  }

  static std::vector<std::string> headers(Credentials& credentials) {
    const auto identity = credentials.current(nullptr);
    return identity ? (*identity)->headers : std::vector{identity.error().message};
  }

  TemporaryDirectory root;
  ManualLoop loop;
};

TEST_F(Kubeconfig, TheServerMayBeSpelledInManyWays) {
  const std::pair<std::string_view, std::string_view> rows[] = {
      {"server: 'HTTPS://h:6443'", "https://h:6443"},
      {"server: 'https://h?a=b'", "https://h"},
      {"server: 'https://h/p/?a=b#f'", "https://h/p"},
      {"server: 'https://h:'", "https://h"},
      {"server: 'https://u:p@h'", "https://h"},
      {"server: 'https://h//a//b/../c d/root:x'", "https://h/a/c%20d/root:x"},
      {"server: 'https://[fd00::1]:6443/'", "https://[fd00::1]:6443"},
      {"server: 'localhost:8001'", "http://localhost:8001"},
      {"server: 'h:6443', insecure-skip-tls-verify: true", "https://h:6443"}};
  for (const auto& [cluster, url] : rows)
    EXPECT_EQ(load(kubeconfig(cluster, "")).value_or(ClusterConfig()).server, url) << cluster;
  for (const std::string_view cluster : {"server: ''", "server: 'ftp://h'", "server: 'https://h:x'"})
    EXPECT_THAT(headers(kubeconfig(cluster, "")), ElementsAre(HasSubstr("server must be a URL")));
}

TEST_F(Kubeconfig, WhatKubectlDoesNotUseDoesNoHarm) {
  const std::string bearer = "Authorization: Bearer t";
  for (const std::string_view rest : {"---\nusers: []\n", "---\n: [\n", "...\n"})
    EXPECT_THAT(headers(kubeconfig(kTls, "token: t") + std::string(rest)), ElementsAre(bearer)) << rest;
  for (const std::string_view unused : {"tokenFile: missing", "client-key: missing",
                                        "client-key-data: eA==", "exec: {command: x, interactiveMode: Always}"})
    EXPECT_THAT(headers(kubeconfig(kTls, fmt::format("token: t, {}", unused))), ElementsAre(bearer)) << unused;
  EXPECT_THAT(headers(kubeconfig(kTls, "username: u, password: p, exec: {command: x}")),
              ElementsAre("Authorization: Basic dTpw"));
  EXPECT_THAT(headers(kubeconfig(kTls, "")), IsEmpty());
  EXPECT_THAT(headers(kubeconfig("server: 'http://h', certificate-authority-data: eA==, insecure-skip-tls-verify: true",
                                 "tokenFile: missing, auth-provider: {name: gcp}")),
              IsEmpty());

  EXPECT_THAT(headers(kubeconfig(kTls, "tokenFile: missing")), ElementsAre(HasSubstr("tokenFile")));
  EXPECT_THAT(headers(kubeconfig(kTls, "client-certificate: config")), ElementsAre(HasSubstr("needs a client key")));
}

TEST_F(Kubeconfig, ATokenStandsInUntilItsFileComes) {
  Credentials credentials(loop, load(kubeconfig(kTls, "token: t, tokenFile: later")).value());
  EXPECT_THAT(headers(credentials), ElementsAre("Authorization: Bearer t"));
  ASSERT_TRUE(write_file(root / "later", "new\n"));
  loop.advance(2 * kMinute);
  EXPECT_THAT(headers(credentials), ElementsAre("Authorization: Bearer new"));
  ASSERT_TRUE(write_file(root / "later", ""));
  loop.advance(2 * kMinute);
  EXPECT_THAT(headers(credentials), ElementsAre("Authorization: Bearer new"));
}

TEST_F(Kubeconfig, ALoginInTheUrlBeatsTheToken) {
  EXPECT_THAT(headers(kubeconfig("server: 'https://u:p%40@h'", "token: t")),
              ElementsAre("Authorization: Basic dTpwQA=="));
}

TEST_F(Kubeconfig, OneFromASecretNamesNoFileOrProgramEvenIfUnused) {
  for (const std::string_view user : {"token: t, tokenFile: f", "client-key: f", "token: t, exec: {command: x}"}) {
    for (const std::string_view cluster : {kTls, kPlain}) {
      const Result<ClusterConfig> config = parse_inline_kubeconfig(kubeconfig(cluster, user));
      EXPECT_THAT(config ? "" : config.error().message, HasSubstr("only inline data")) << user;
    }
  }
}

TEST_F(Kubeconfig, ImpersonationGoesOverPlainHttpAndCredentialsDoNot) {
  const std::string as = "as: a, as-uid: '1', as-groups: [g, h], as-user-extra: {x.io/y: ['1', '2']}";
  const auto all =
      ElementsAre("Impersonate-User: a", "Impersonate-Uid: 1", "Impersonate-Group: g", "Impersonate-Group: h",
                  "Impersonate-Extra-x.io%2Fy: 1", "Impersonate-Extra-x.io%2Fy: 2");
  EXPECT_THAT(headers(kubeconfig(kPlain, as + ", token: t")), all);
  EXPECT_THAT(headers(kubeconfig(kPlain, as + ", username: u, password: p")), all);
  EXPECT_THAT(parse_inline_kubeconfig(kubeconfig(kPlain, as)).value().headers, all);
}

TEST_F(Kubeconfig, FlagsOverrideImpersonationFieldByField) {
  EXPECT_THAT(
      headers(kubeconfig(kTls, "as: a, as-groups: [g, h]"), Value::object({{"as-groups", Value::array({"z"})}})),
      ElementsAre("Impersonate-User: a", "Impersonate-Group: z"));
  EXPECT_THAT(headers(kubeconfig(kTls, ""), Value::object({{"as", "b"}})), ElementsAre("Impersonate-User: b"));
}

TEST_F(Kubeconfig, ImpersonationThatCannotBeSentIsRefused) {
  for (const std::string_view user :
       {"as: 7", "as: ' '", "as-groups: [g]", "as: a, as-uid: 1", "as: a, as-groups: g", "as: a, as-groups: [1]",
        "as: a, as-user-extra: [k]", "as: a, as-user-extra: {k: v}", R"(as: "a\nb")"})
    EXPECT_FALSE(load(kubeconfig(kPlain, user))) << user;
}

TEST(NoProxy, FollowsGo) {
  const struct {
    std::string_view no_proxy;
    std::string_view server;
    bool direct;
  } rows[] = {{"*.corp.example", "api.corp.example", true},
              {"*.corp.example", "corp.example", false},
              {".corp.example", "corp.example", false},
              {"corp.example", "corp.example", true},
              {"corp.example", "a.b.corp.example", true},
              {"corp.example", "notcorp.example", false},
              {"x, CORP.example ,", "API.corp.example", true},
              {"x corp.example", "corp.example", false},
              {"x,*", "10.0.0.1", true},
              {"*corp.example", "corp.example", false},
              {"h:6443", "h:6443", true},
              {"h:6443", "h", false},
              {"h:443", "h", true},
              {":443", "h", false},
              {"10.0.0.1:6443", "10.0.0.1:6443", true},
              {"10.0.0.1:6443", "10.0.0.1:8443", false},
              {"0.1", "10.0.0.1", false},
              {"10.96.0.0/12", "10.111.0.1", true},
              {"10.96.0.0/12", "10.112.0.1", false},
              {"10.0.0.1/33", "10.0.0.1", false},
              {"0.0.0.0/0", "h", false},
              {"::/0", "10.0.0.1", false},
              {"fd00::/8", "[fd12::1]", true},
              {"fd00:0::1", "[fd00::1]:6443", true},
              {"[fd00::1]:6443", "[fd00::1]:6443", true},
              {"[fd00::1]:6443", "[fd00::1]", false},
              {"", "localhost", true},
              {"", "127.8.0.1", true},
              {"", "[::1]", true},
              {"", "127.corp.example", false}};
  for (const auto& [no_proxy, server, direct] : rows) {
    EXPECT_EQ(bypasses_proxy(parse_server_address(fmt::format("https://{}", server)).value(), no_proxy), direct)
        << no_proxy << " for " << server;
  }
}

// With only these proxy variables set.
std::string proxy_with(const std::map<std::string, std::string>& variables, const ClusterConfig& config) {
  for (const char* name : {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"})
    unsetenv(name);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::string proxy = proxy_for(config);
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  return proxy;
}

TEST(Proxy, ComesFromTheKubeconfigOrFromTheVariableOfTheScheme) {
  const ClusterConfig tls{.server = "https://h", .tls_server_name = "name"};
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", "a:1"}, {"https_proxy", "b:1"}}, tls), "http://a:1");
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", ""}, {"https_proxy", "SOCKS5://b"}}, tls), "socks5h://b");
  EXPECT_EQ(proxy_with({{"ALL_PROXY", "a"}, {"HTTP_PROXY", "a"}}, tls), "");
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", "a"}, {"no_proxy", "h"}}, tls), "");
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", "a"}, {"NO_PROXY", "name"}, {"no_proxy", "h"}}, tls), "http://a");
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", "a"}, {"HTTP_PROXY", "b"}}, {.server = "http://h"}), "http://b");
  EXPECT_EQ(proxy_with({{"NO_PROXY", "*"}}, {.server = "https://localhost", .proxy_url = "HTTP://c"}), "http://c");
  EXPECT_EQ(proxy_with({{"HTTPS_PROXY", "a"}}, {.server = "https://10.0.0.1", .is_pod = true}), "");
}

TEST(ExecPlugin, MayPrintYaml) {
  const std::atomic<bool> abandoned = false;
  for (const std::string kind : {"kind: ExecCredential\n", ""}) {
    const ExecPlugin plugin{"echo", {kind + "apiVersion: a/v1\nstatus:\n  token: t\n---\nx: y"}, {}, "a/v1", ""};
    EXPECT_EQ(run_exec_plugin(plugin, kMinute, abandoned).value_or(ExecCredential()).token, "t");
  }
  EXPECT_FALSE(run_exec_plugin({"echo", {"status: {token: t}"}, {}, "a/v1", ""}, kMinute, abandoned));
}

}  // namespace
}  // namespace reckon
