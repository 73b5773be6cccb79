#include "adapters/runtime/manager.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include "adapters/external/host.h"
#include "adapters/external/service.h"
#include "adapters/http/client/curl_transport.h"
#include "adapters/monitoring/monitor.h"
#include "adapters/runtime/capabilities.h"
#include "adapters/runtime/reporter.h"
#include "reckon/logging.h"

namespace reckon {
namespace {

constexpr Duration kLongestFirstLook = 5 * kSecond;
constexpr Duration kDiskCheckPeriod = 5 * kSecond;
constexpr int kChecksUntilHung = 6;
constexpr Duration kLongestWaitForRoom = 30 * kSecond;  // A quota, or a lack of inodes, does not show as free bytes.
constexpr uint64_t kUsefulRoom = uint64_t{256} << 10;

// Of the nearest folder that exists.
uint64_t free_bytes(std::string path) {
  struct statvfs volume{};
  while (statvfs((path + "/.").c_str(), &volume) != 0 && path.find('/') != std::string::npos)
    path.erase(path.rfind('/'));
  return uint64_t{volume.f_bavail} * volume.f_frsize;
}

void announce(const EngineSettings& settings, const std::string& server, Seq last_seq) {
  Value controllers;
  for (const EngineSettings::ControllerInfo& controller : settings.controllers)
    controllers = controllers.appended(controller.name);
  log_line(Level::kInfo, "started",
           {{"version", settings.version},
            {"server", server},
            {"clusterUid", Value(settings.cluster_uid).unless_empty()},
            {"controllers", controllers},
            {"namespaces", settings.to_value()["namespaces"].unless_empty()},
            {"shadow", settings.shadow},
            {"capabilities", settings.config[kCapabilitiesSetting]},
            {"seq", last_seq + 1}});
}

class Manager {
 public:
  Manager(Process& process, std::span<const Controller> controllers, EngineSettings settings, ManagerOptions options)
      : process_(process),
        loop_(process.loop()),
        controllers_(controllers),
        settings_(std::move(settings)),
        options_(std::move(options)),
        monitor_(loop_, process.transport(), process.server_url(), controllers, settings_, subjects_),
        server_(loop_,
                options_.endpoints.metrics || options_.endpoints.probes ? monitor_.transport() : process.transport(),
                process.jitter_seed()),
        capabilities_(server_, controllers, !settings_.cluster_uid.empty(), [this] { follow_capabilities(); }),
        disk_check_(loop_, [this] { check_disk(); }) {
    subjects_.webhooks = options_.webhooks;
    if (!options_.election) return;
    // On a connection of its own, so that a burst of writes cannot hold up a renewal.
    lease_transport_ = make_curl_transport(loop_, process.credentials(), Connections::kOne);
    lease_server_.emplace(loop_, *lease_transport_, process.jitter_seed());
    subjects_.elector = &elector_.emplace(*lease_server_, *options_.election, [this](bool leading) {
      if (operator_ != nullptr) operator_->set_leader(leading);
    });
  }

  Result<void> run() {
    const auto endpoints =
        Endpoints::start(loop_, options_.endpoints,
                         {[this] { return monitor_.metrics(); }, [this] { return monitor_.health(); },
                          [this] { return monitor_.readiness(); }});
    RECKON_TRY(endpoints);
    wait(kLongestFirstLook, [&] { return capabilities_.complete() || process_.interrupted(); });
    while (!process_.interrupted()) {
      const Result<void> ended = operate();
      if (std::exchange(revised_, false) && ended) continue;
      if (ended || ended.error().code != ErrorCode::kNoSpace) return ended;
      await_room(ended.error());
    }
    return {};
  }

 private:
  void wait(Duration longest, FunctionRef<bool()> done) {
    Timer limit(loop_, [] {});
    limit.start(longest);
    loop_.run_until([&] { return !limit.running() || done(); });
  }

  void report_full_disk(const Error& error) {
    subjects_.log_problem = fmt::format("the disk of {} is full", options_.data_dir);
    if (std::exchange(said_full_, true)) return;
    log_line(Level::kError,
             "the disk is full: writing nothing to the cluster until there is room; free some, or lower --retain",
             {{"dataDir", options_.data_dir}, {"error", error.message}});
  }

  void await_room(const Error& error) {
    report_full_disk(error);
    const uint64_t wanted = free_bytes(options_.data_dir) + kUsefulRoom;
    for (Duration waited = 0; waited < kLongestWaitForRoom && !process_.interrupted(); waited += kSecond) {
      wait(kSecond, [&] { return process_.interrupted(); });
      if (free_bytes(options_.data_dir) >= wanted) return;
    }
  }

  Result<void> adopt(const EngineSettings& logged) {
    if (settings_.cluster_uid.empty()) settings_.cluster_uid = logged.cluster_uid;
    if (!logged.cluster_uid.empty() && logged.cluster_uid != settings_.cluster_uid) {
      return fail(fmt::format("the log is from another cluster: its kube-system UID is {}, and that of {} is {}",
                              logged.cluster_uid, process_.server_url(), settings_.cluster_uid),
                  "use another --data-dir, or another context");
    }
    if (controllers_.empty()) return {};
    settings_.config =
        with_capabilities(settings_.config.with_member(kCapabilitiesSetting, logged.config[kCapabilitiesSetting]));
    if (!capabilities_.complete())
      log_line(Level::kWarning, "some of the cluster's capabilities cannot be told yet; going by the log");
    return {};
  }

  Value with_capabilities(const Value& config) const {
    Value known = config[kCapabilitiesSetting];
    for (const auto& [name, present] : capabilities_.found().members()) known = known.with_member(name, present);
    return config.with_member(kCapabilitiesSetting, known);
  }

  void follow_capabilities() {
    if (operator_ == nullptr || controllers_.empty() || with_capabilities(settings_.config) == settings_.config) return;
    settings_.config = with_capabilities(settings_.config);
    log_line(Level::kInfo, "the cluster's capabilities changed",
             {{"capabilities", settings_.config[kCapabilitiesSetting]}});
    operator_->configure(settings_.config);
  }

  bool cluster_was_replaced() const {
    return !capabilities_.cluster_uid().empty() && capabilities_.cluster_uid() != settings_.cluster_uid;
  }

  // A leader whose disk hangs can write nothing, and would keep a healthy standby waiting for ever.
  void check_disk() {
    disk_check_.start(kDiskCheckPeriod);
    const Seq durable = subjects_.log->durable();
    const bool waiting = std::exchange(durable_at_check_, durable) == durable && subjects_.log->syncing();
    checks_waiting_ = waiting ? checks_waiting_ + 1 : 0;
    const bool hangs = checks_waiting_ > kChecksUntilHung;
    if (std::exchange(subjects_.disk_hangs, hangs) == hangs) return;
    subjects_.log_problem = hangs ? "the disk has not finished a sync in 30s" : "";
    log_line(hangs ? Level::kError : Level::kInfo, hangs ? subjects_.log_problem : "the disk answers again");
    if (elector_) hangs ? elector_->resign() : elector_->stand();
  }

  // One opening of the log, until a signal or a failure.
  Result<void> operate() {
    Result<LogWriter::Opened> log = options_.open_log();
    RECKON_TRY(log);
    RECKON_TRY(adopt(log->state.settings()));
    const Seq last_seq = log->state.last_seq();
    LogWriter& writer = *log->writer;
    Reporter reporter(writer, loop_);
    monitor_.records().attach(reporter);
    Journal& journal = options_.endpoints.metrics ? static_cast<Journal&>(monitor_.records()) : reporter;
    Answerers answerers;
    RECKON_TRY(answerers.start(
        controllers_, options_.functions,
        {loop_, settings_.config, [this](const HttpService& service) { return connect_to_service(loop_, service); },
         [this] { return make_curl_transport(loop_, process_.credentials(), Connections::kOne); }}));
    const Connect connect = [this](ClusterConfig config) {
      return make_curl_transport(loop_, std::make_shared<Credentials>(loop_, std::move(config)), Connections::kOne);
    };
    Operator running(controllers_, std::move(log->state), settings_,
                     {server_, connect, answerers, writer, journal, options_.filter,
                      [&](const WriteOutcome& outcome) { reporter.report_outcome(outcome); }, options_.most_writes,
                      [this](Seq durable) { monitor_.records().became_durable(durable); }});
    RECKON_TRY(writer.sync());  // One that cannot log must not take the Lease.
    if (std::exchange(said_full_, false)) log_line(Level::kInfo, "there is room on the disk again; resuming");
    announce(settings_, process_.server_url(), last_seq);

    attach(running, writer);
    elector_ ? elector_->stand() : running.set_leader(true);
    const auto must_stop = [&] {
      if (options_.webhooks != nullptr) options_.webhooks->follow(running.state());
      return running.stopped() || process_.interrupted() || cluster_was_replaced();
    };
    while (!revised_ && !must_stop()) {
      options_.revision_period == 0 ? loop_.run_until(must_stop) : wait(options_.revision_period, must_stop);
      revised_ = !must_stop() && options_.revise(settings_);
    }
    wind_down(running, writer);
    detach();
    return conclude(writer);
  }

  void attach(Operator& running, const LogWriter& writer) {
    operator_ = &running;
    subjects_.state = &running.state();
    subjects_.log = &writer;
    subjects_.writer = &running.writer();
    subjects_.log_problem.clear();
    disk_check_.start(kDiskCheckPeriod);
  }

  void detach() {
    operator_ = nullptr;
    subjects_.state = nullptr;
    subjects_.log = nullptr;
    subjects_.writer = nullptr;
    subjects_.disk_hangs = false;
  }

  // The Lease is renewed until the last write has ended. If one has not, the Lease is left to expire.
  void wind_down(Operator& running, const LogWriter& writer) {
    disk_check_.stop();
    if (const Result<void> status = writer.status(); !status) {
      running.set_leader(false);
      subjects_.log_problem = status.error().text();
      if (status.error().code == ErrorCode::kNoSpace) report_full_disk(status.error());
    }
    running.stop();
    if (elector_ && !elector_->leading()) elector_->resign();
    wait(Operator::kLongestStop, [&] { return (running.stopped() && !running.sending()) || process_.hurried(); });
    if (!elector_) return;
    running.sending() ? elector_->abandon() : elector_->resign();
    loop_.run_until([&] { return !elector_->releasing() || process_.hurried(); });
  }

  Result<void> conclude(LogWriter& writer) const {
    if (const Result<void> synced = writer.sync(); !synced) {
      return fail("stopped, since nothing may be written that is not in the log", synced.error());
    }
    if (cluster_was_replaced()) {
      return fail(fmt::format("{} is now another cluster: its kube-system UID went from {} to {}",
                              process_.server_url(), settings_.cluster_uid, capabilities_.cluster_uid()),
                  "use another --data-dir");
    }
    if (!revised_) log_line(Level::kInfo, "stopped", {{"seq", writer.durable()}});
    return {};
  }

  Process& process_;
  EventLoop& loop_;
  std::span<const Controller> controllers_;
  EngineSettings settings_;
  ManagerOptions options_;
  Monitor::Subjects subjects_;
  Monitor monitor_;
  ApiServer server_;
  Capabilities capabilities_;
  std::unique_ptr<Transport> lease_transport_;
  std::optional<ApiServer> lease_server_;
  std::optional<Election> elector_;
  Operator* operator_ = nullptr;  // While the log is open.

  bool revised_ = false;
  bool said_full_ = false;
  Timer disk_check_;
  Seq durable_at_check_ = 0;
  int checks_waiting_ = 0;
};

}  // namespace

Result<void> manage(Process& process, std::span<const Controller> controllers, EngineSettings settings,
                    ManagerOptions options) {
  return Manager(process, controllers, std::move(settings), std::move(options)).run();
}

}  // namespace reckon
