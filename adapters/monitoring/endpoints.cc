#include "adapters/monitoring/endpoints.h"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "adapters/monitoring/profile/profiles.h"
#include "reckon/clock.h"
#include "reckon/logging.h"
#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

using Response = HttpServer::Response;

constexpr Duration kProbeWait = 500 * kMillisecond;  // The kubelet waits a second.
constexpr Duration kScrapeWait = 5 * kSecond;
constexpr Duration kCertificatePeriod = 5 * kSecond;
constexpr size_t kLargestPemFile = size_t{1} << 20;
constexpr int kUnavailable = 503;

// A response that only the loop can make, for the servers' threads. Those that ask at once share one.
class LoopQuestion : public std::enable_shared_from_this<LoopQuestion> {
 public:
  struct Outcome {
    std::optional<Response> latest;
    Duration unanswered_for = 0;  // 0 if `latest` is fresh.
  };

  LoopQuestion(Loop& loop, std::function<Response()> make) : loop_(loop), make_(std::move(make)) {}

  Outcome ask(Duration wait) {
    std::unique_lock lock(mutex_);
    if (!asked_at_) {
      asked_at_ = steady_time();
      loop_.post([self = shared_from_this()] { self->answer(); });
    }
    const uint64_t earlier = answers_;
    answered_.wait_for(lock, std::chrono::microseconds(wait), [&] { return answers_ != earlier || closed_; });
    return {latest_, answers_ != earlier ? 0 : steady_time() - *asked_at_ + 1};
  }

  // On the loop, before what `make` uses goes.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    answered_.notify_all();
  }

 private:
  void answer() {
    if (closed_) return;
    Response response = make_();
    const std::scoped_lock lock(mutex_);
    latest_ = std::move(response);
    asked_at_.reset();
    ++answers_;
    answered_.notify_all();
  }

  Loop& loop_;
  std::function<Response()> make_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::optional<Duration> asked_at_;
  std::optional<Response> latest_;
  uint64_t answers_ = 0;
  bool closed_ = false;
};

// In the form of Kubernetes' own probes.
Response verdict(const std::vector<Check>& checks) {
  Response response;
  for (const Check& check : checks) {
    if (check.problem.empty()) {
      response.body += fmt::format("[+]{} ok\n", check.name);
    } else {
      response.body += fmt::format("[-]{} failed: {}\n", check.name, printable(check.problem));
      response.status = kUnavailable;
    }
  }
  response.body += response.status == kUnavailable ? "failed\n" : "ok\n";
  return response;
}

std::vector<Check> without_kinds(std::vector<Check> checks) {
  std::erase_if(checks, [](const Check& check) { return check.name == "kinds"; });
  return checks;
}

Response engine_verdict(Duration unanswered_for) {
  return verdict(
      {{"engine", "it has not answered for " + format_duration(unanswered_for / kMillisecond * kMillisecond)}});
}

HttpServer::Handler only_reads(HttpServer::Handler handler) {
  return [handler = std::move(handler)](const HttpServer::Request& request) {
    if (request.method == "GET" || request.method == "HEAD") return handler(request);
    return Response{.status = 405, .body = "send a GET\n", .headers = {{"Allow", "GET, HEAD"}}};
  };
}

class Servers final : public Endpoints {
 public:
  Servers(Loop& loop, Options options, const Answers& answers)
      : options_(std::move(options)),
        metrics_(std::make_shared<LoopQuestion>(
            loop,
            [make = answers.metrics] { return Response{200, make(), "text/plain; version=0.0.4; charset=utf-8"}; })),
        health_(std::make_shared<LoopQuestion>(loop, [make = answers.health] { return verdict(make()); })),
        readiness_(std::make_shared<LoopQuestion>(loop, [make = answers.readiness] { return verdict(make()); })),
        serving_(std::make_shared<LoopQuestion>(loop,
                                                [make = answers.readiness] { return verdict(without_kinds(make())); })),
        reload_(loop, [this] { reload_certificate(); }) {}

  ~Servers() override {
    for (const auto& question : {metrics_, health_, readiness_, serving_}) question->close();
    if (options_.profiles) stop_profiling();
  }

  Result<void> listen() {
    const bool tls = !options_.metrics_certificates.empty();
    if (options_.metrics) {
      RECKON_TRY(serve("metrics", {*options_.metrics, tls},
                       only_reads([this](const auto& request) { return metrics(request); })));
      if (tls) RECKON_TRY(load_certificate());
    }
    if (options_.probes)
      RECKON_TRY(
          serve("probes", {*options_.probes}, only_reads([this](const auto& request) { return probe(request); })));
    if (options_.profiles) {
      start_profiling();
      RECKON_TRY(serve("profiles", {.address = *options_.profiles, .body_limit = kLargestSymbolQuery},
                       [profiles = only_reads(serve_profile)](const HttpServer::Request& request) {
                         return request.path == kSymbolPath ? serve_symbols(request) : profiles(request);
                       }));
    }
    return {};
  }

 private:
  Result<void> serve(std::string_view what, HttpServer::Options options, HttpServer::Handler handler) {
    auto server = HttpServer::start(std::move(options), std::move(handler));
    if (!server) return fail(fmt::format("cannot serve {}", what), server.error());
    log_line(Level::kInfo, fmt::format("serving {}", what), {{"address", (*server)->address().to_string()}});
    servers_.push_back(std::move(*server));
    return {};
  }

  Response metrics(const HttpServer::Request& request) const {
    if (request.path != "/metrics") return {404, "try /metrics\n"};
    const LoopQuestion::Outcome outcome = metrics_->ask(kScrapeWait);
    return outcome.unanswered_for == 0 ? *outcome.latest : engine_verdict(outcome.unanswered_for);
  }

  // A loop that is only busy, as when it reads a large log, keeps its last verdict.
  Response probe(const HttpServer::Request& request) const {
    const bool liveness = request.path == "/healthz" || request.path == "/livez";
    if (!liveness && request.path != "/readyz") return {404, "try /healthz or /readyz\n"};
    const auto excluded = request.query.find("exclude");
    const auto& readiness = excluded != request.query.end() && excluded->second == "kinds" ? serving_ : readiness_;
    const LoopQuestion::Outcome outcome = (liveness ? health_ : readiness)->ask(kProbeWait);
    if (outcome.unanswered_for > options_.patience) return engine_verdict(outcome.unanswered_for);
    return outcome.latest.value_or(liveness ? verdict({{"engine", ""}}) : engine_verdict(outcome.unanswered_for));
  }

  Result<void> load_certificate() {
    reload_.start(kCertificatePeriod);
    const Result<std::string> chain = read_file(options_.metrics_certificates + "/tls.crt", kLargestPemFile);
    const Result<std::string> key =
        chain ? read_file(options_.metrics_certificates + "/tls.key", kLargestPemFile) : chain;
    const Result<void> loaded = key ? servers_.front()->set_certificate(*chain, *key) : fail(key.error());
    if (!loaded) return fail("METRICS_CERT_DIR", loaded.error());
    return {};
  }

  void reload_certificate() {
    const Result<void> loaded = load_certificate();
    if (!std::exchange(certificate_is_bad_, !loaded) && !loaded)
      log_line(Level::kWarning, "keeping the last good metrics certificate", {{"error", loaded.error().text()}});
  }

  const Options options_;
  const std::shared_ptr<LoopQuestion> metrics_;
  const std::shared_ptr<LoopQuestion> health_;
  const std::shared_ptr<LoopQuestion> readiness_;
  const std::shared_ptr<LoopQuestion> serving_;
  Timer reload_;
  bool certificate_is_bad_ = false;
  std::vector<std::unique_ptr<HttpServer>> servers_;  // That for metrics is the first.
};

}  // namespace

Result<std::unique_ptr<Endpoints>> Endpoints::start(Loop& loop, const Options& options, const Answers& answers) {
  auto servers = std::make_unique<Servers>(loop, options, answers);
  RECKON_TRY(servers->listen());
  return std::unique_ptr<Endpoints>(std::move(servers));
}

}  // namespace reckon
