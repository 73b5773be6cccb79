#include "adapters/webhooks/webhook_server.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "core/state/state.h"
#include "core/webhooks/certificates.h"
#include "reckon/admission.h"
#include "reckon/json.h"
#include "reckon/logging.h"
#include "reckon/text.h"
#include "reckon/worker.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr size_t kLargestReview = size_t{7} << 20;  // An old and a new object of 3 MiB each, and the rest.
constexpr size_t kMostConnections = 256;
constexpr size_t kLargestPemFile = size_t{1} << 20;
constexpr Duration kFilePollPeriod = kSecond;

struct PemPair {
  std::string chain;
  std::string key;

  bool operator==(const PemPair&) const = default;
};

Result<PemPair> read_pair(const std::string& directory) {
  for (const char* name : {"apiserver", "tls"}) {  // OLM's and cert-manager's.
    const Result<std::string> chain = read_file(fmt::format("{}/{}.crt", directory, name), kLargestPemFile);
    if (!chain && chain.error().code == ErrorCode::kNotFound) continue;
    const Result<std::string> key = read_file(fmt::format("{}/{}.key", directory, name), kLargestPemFile);
    RECKON_TRY(chain);
    RECKON_TRY(key);
    return PemPair{*chain, *key};
  }
  return fail("it holds neither tls.crt nor apiserver.crt");
}

Result<PemPair> pair_in(const Value& secret) {
  if (!secret) return fail("it does not exist yet, or cannot be read");
  const auto decoded = [&](std::string_view key) { return base64_decode(secret["data"][key].str()).value_or(""); };
  return PemPair{decoded("tls.crt"), decoded("tls.key")};
}

// Without its kinds a controller keeps no certificates, but then no admission call can come either.
bool lacks_kinds(const State& state, const Value& type) {
  const SourceState* source = state.sources().find(state.settings().whole_sources(type).front());
  return source != nullptr && source->reason.str() == kNotServed;
}

class Server final : public WebhookServer {
 public:
  Server(std::vector<Webhook> webhooks, const WebhookCertificates& names, const Value& config, Loop& loop)
      : webhooks_(std::move(webhooks)),
        names_(names),
        directory_(config[webhook_pki::kCertificateDirectory].str()),
        poll_(loop, [this] { poll_files(); }),
        worker_(loop) {
    configure(config);
  }

  Result<void> listen(const ListenAddress& address) {
    auto started =
        HttpServer::start({.address = address,
                           .tls = true,
                           .body_limit = kLargestReview,
                           .connection_limit = kMostConnections,
                           .on_response = [this](std::string_view path, int status) { count(path, status); }},
                          [this](const HttpServer::Request& request) { return handle(request); });
    RECKON_TRY(started);
    server_ = std::move(*started);
    log_line(Level::kInfo, "serving admission webhooks", {{"address", server_->address().to_string()}});
    if (!directory_.empty()) take_files(read_pair(directory_));
    return {};
  }

  void follow(const State& state) override {
    if (state.settings().config != config_) configure(state.settings().config);
    if (!directory_.empty()) return;
    std::vector<Value> objects;
    objects.reserve(watched_.size());
    for (const Key& key : watched_) objects.push_back(state.objects().object(key));
    if (objects != seen_) {
      seen_ = std::move(objects);
      load(watched_[0].to_string(), pair_in(seen_[0]));
      // Once ready it stays so: taking every replica out of the Service would mend nothing.
      if (!unmet_.empty()) unmet_ = serving_ ? injection_problem() : load_error_;
    }
    const auto absent = [&](const Webhook& webhook) { return lacks_kinds(state, type_of(webhook.admission.kind)); };
    set_readiness(unmet_.empty() || std::ranges::all_of(webhooks_, absent) ? "" : unmet_);
  }

  std::string why_not_ready() const override {
    const std::scoped_lock lock(mutex_);
    return not_ready_;
  }

  std::vector<RequestCount> requests() const override {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  static constexpr size_t kFirstConfiguration = 2;

  void configure(const Value& config) {
    config_ = config;
    const std::string_view ns = config[webhook_pki::kOperatorNamespace].str();
    watched_ = {{kSecret, ns, names_.serving_secret}, {kSecret, ns, names_.ca_secret}};
    for (const Key& key : webhook_pki::injected_configurations(names_, config)) watched_.push_back(key);
    seen_.clear();
    const std::scoped_lock lock(mutex_);
    config_text_ = to_json(config);
  }

  void poll_files() {
    const auto pair = std::make_shared<Result<PemPair>>();
    worker_.run([pair, directory = directory_] { *pair = read_pair(directory); }, [this, pair] { take_files(*pair); });
  }

  void take_files(const Result<PemPair>& pair) {
    load(directory_, pair);
    set_readiness(serving_ ? "" : load_error_);
    poll_.start(kFilePollPeriod);
  }

  // A bad pair leaves the last good one in service.
  void load(std::string_view place, const Result<PemPair>& pair) {
    const bool is_new = pair && *pair != serving_;
    const Result<void> loaded = !pair    ? fail(pair.error())
                                : is_new ? server_->set_certificate(pair->chain, pair->key)
                                         : Result<void>();
    const std::string error = loaded ? "" : fmt::format("no certificate in {}: {}", place, loaded.error().text());
    if (std::exchange(load_error_, error) != error && !loaded && (serving_ || pair || !directory_.empty()))
      log_line(Level::kWarning, serving_ ? "keeping the last good webhook certificate" : "cannot serve webhooks",
               {{"error", error}});
    if (!loaded || !is_new) return;
    serving_ = *pair;
    log_line(Level::kInfo, "loaded the webhook certificate", {{"from", place}});
  }

  std::string injection_problem() const {
    if (watched_.size() == kFirstConfiguration) return {};
    const Value ca = seen_[1]["data"]["ca.crt"];
    bool any = false;
    for (size_t i = kFirstConfiguration; i < watched_.size(); ++i) {
      for (const Value& webhook : seen_[i]["webhooks"].items()) {
        if (!webhook_pki::bundle_holds(webhook.at("/clientConfig/caBundle"), ca))
          return fmt::format("{} does not hold the CA yet", watched_[i].to_string());
        any = true;
      }
    }
    return any ? "" : fmt::format("{} does not exist, or cannot be read", watched_.back().to_string());
  }

  void set_readiness(std::string_view why_not) {
    const std::scoped_lock lock(mutex_);
    not_ready_ = why_not;
  }

  const Webhook* find(std::string_view path) const {
    const auto found = std::ranges::find(webhooks_, path, &Webhook::path);
    return found == webhooks_.end() ? nullptr : &*found;
  }

  void count(std::string_view path, int status) {
    if (find(path) == nullptr) path = "other";
    const std::scoped_lock lock(mutex_);
    auto found =
        std::ranges::find_if(counts_, [&](const RequestCount& c) { return c.webhook == path && c.code == status; });
    if (found == counts_.end()) found = counts_.insert(found, {std::string(path), status});
    ++found->count;
  }

  Value config_for_this_thread() const {
    const std::scoped_lock lock(mutex_);
    return parse_json(config_text_).value_or(Value());
  }

  HttpServer::Response handle(const HttpServer::Request& request) const {
    if (request.path == "/readyz") {
      const std::string why_not = why_not_ready();
      return {why_not.empty() ? 200 : 503, why_not.empty() ? "OK" : why_not};
    }
    const Webhook* webhook = find(request.path);
    if (webhook == nullptr) return {404, "no webhook has this path\n"};
    if (request.method != "POST") return {.status = 405, .body = "send a POST\n", .headers = {{"Allow", "POST"}}};
    const Result<Value> review = parse_json(request.body);
    const Result<Value> answer = review ? answer_review(*webhook, *review, config_for_this_thread()) : review;
    if (!answer) return {400, answer.error().text() + "\n"};
    return {200, to_json(*answer), "application/json"};
  }

  const std::vector<Webhook> webhooks_;
  const WebhookCertificates names_;
  const std::string directory_;

  // The loop's alone.
  Value config_;
  std::vector<Key> watched_;  // The serving Secret, the CA's, and the configurations.
  std::vector<Value> seen_;
  std::optional<PemPair> serving_;
  std::string load_error_;
  std::string unmet_ = "no certificate is loaded yet";
  Timer poll_;
  Worker worker_;

  mutable std::mutex mutex_;
  std::string config_text_;
  std::string not_ready_ = unmet_;
  std::vector<RequestCount> counts_;

  std::unique_ptr<HttpServer> server_;  // Last, so that its threads end first.
};

}  // namespace

Result<std::unique_ptr<WebhookServer>> WebhookServer::start(const ListenAddress& address,
                                                            std::span<const Controller> controllers,
                                                            EngineSettings& settings, Loop& loop) {
  std::vector<Webhook> webhooks = webhooks_of(controllers);
  if (webhooks.empty())
    return fail("none of these controllers has webhooks: drop --webhook-port, or add one that has to --controllers");
  const std::string directory(settings.config[webhook_pki::kCertificateDirectory].str());
  if (!directory.empty() && access(directory.c_str(), X_OK) != 0)
    return system_failure("use --webhook-cert-dir", directory);
  const auto keeper =
      std::ranges::find_if(controllers, [](const Controller& one) { return one.webhook_certificates.has_value(); });
  if (directory.empty() && keeper == controllers.end())
    return fail("these controllers make no certificate for --webhook-port",
                "name a folder with one in --webhook-cert-dir");
  if (directory.empty() && settings.config[webhook_pki::kOperatorNamespace].empty())
    return fail(
        "--webhook-port needs a certificate: set OPERATOR_NAMESPACE to have one made there, or give "
        "--webhook-cert-dir");
  settings.config = settings.config.with_member(webhook_pki::kServing, true);

  auto server = std::make_unique<Server>(
      std::move(webhooks), keeper != controllers.end() ? *keeper->webhook_certificates : WebhookCertificates(),
      settings.config, loop);
  RECKON_TRY(server->listen(address));
  return std::unique_ptr<WebhookServer>(std::move(server));
}

}  // namespace reckon
