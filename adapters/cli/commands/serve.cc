#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/query.h"
#include "adapters/cli/progress.h"
#include "adapters/cli/serve/api_endpoint.h"
#include "adapters/cli/serve/follower.h"
#include "adapters/cli/serve/page_endpoint.h"
#include "adapters/system/event_loop.h"
#include "reckon/text.h"
#include "replay/serve/player.h"

namespace reckon {
namespace {

constexpr Flag kWriteKubeconfigFlag{"write-kubeconfig", "FILE",
                                    "Also serve a Kubernetes API, and write the kubeconfig that reaches it"};
constexpr Flag kPortFlag{"port", "PORT",
                         "The API's port on 127.0.0.1, or without an API, the page's (default: a free one)"};
constexpr Flag kPagePortFlag{"page-port", "PORT", "The page's port on 127.0.0.1 (default: a free one)"};
constexpr Flag kSpeedFlag{"speed", "N", "Let the API play the history on from --at, N times as fast as it happened"};

constexpr Duration kFollowPeriod = 500 * kMillisecond;
constexpr Duration kPlayPeriod = 100 * kMillisecond;
constexpr int64_t kRestPerWork = 4;
constexpr int64_t kHighestSpeed = 100'000;

struct Serving {
  std::string kubeconfig;  // Empty if there is no API.
  uint16_t api_port = 0;
  uint16_t page_port = 0;
  When at;
  int64_t speed = 0;

  bool is_in_the_past() const { return at.seq || at.time; }
};

Result<Serving> serving_flags(const Arguments& arguments) {
  const std::string kubeconfig = arguments.text(kWriteKubeconfigFlag.name);
  if (arguments.has(kWriteKubeconfigFlag.name)) {
    RECKON_TRY(arguments.required(kWriteKubeconfigFlag.name));
    RECKON_TRY(check_kubeconfig_path(kubeconfig));
  }
  const Result<int64_t> port = arguments.integer(kPortFlag.name, 0, 0, UINT16_MAX);
  RECKON_TRY(port);
  const Result<int64_t> page_port =
      arguments.integer(kPagePortFlag.name, kubeconfig.empty() ? *port : 0, 0, UINT16_MAX);
  RECKON_TRY(page_port);
  const Result<When> at = at_flag(arguments);
  RECKON_TRY(at);
  const Result<int64_t> speed = arguments.integer(kSpeedFlag.name, 0, 1, kHighestSpeed);
  RECKON_TRY(speed);
  if (*speed != 0 && (kubeconfig.empty() || !arguments.has(kAtFlag.name)))
    return fail("--speed plays the Kubernetes API on from a moment", "add --at and --write-kubeconfig");
  return Serving{kubeconfig, static_cast<uint16_t>(*port), static_cast<uint16_t>(*page_port), *at, *speed};
}

// Opening a data directory starts RocksDB's threads, and a signal that one of those took would kill the process.
void pass_stop_signals_to_this_thread() {
  static const pthread_t thread = pthread_self();
  for (const int stop : {SIGINT, SIGTERM})
    static_cast<void>(std::signal(stop, [](int taken) { pthread_kill(thread, taken); }));
}

// Keeps the page and the API up with the history until Ctrl-C.
void keep_serving(EventLoop& loop, const bool& stopped, const Serving& serving, Follower& follower,
                  ServedHistory& served, PageEndpoint& page, Player& player) {
  const Duration began = loop.now();
  const Time played_from = serving.at.time.value_or(player.time());
  Timer playing(loop, [&] {
    const Result<bool> more =
        player.play_until(serving.speed == 0 ? INT64_MAX : played_from + ((loop.now() - began) * serving.speed));
    reading_progress().clear();
    if (!more) return remark("warning: the API stays where it is: " + more.error().text());
    playing.start(*more ? 0 : kPlayPeriod);
  });
  Timer following(loop, [&] {
    const Duration started = loop.now();
    const Result<bool> grew = follower.catch_up(served);
    reading_progress().clear();
    if (!grew) remark("warning: what is new cannot be read yet: " + grew.error().text());
    if (grew.value_or(false)) page.note_growth();
    following.start(std::max(kFollowPeriod, kRestPerWork * (loop.now() - started)));
  });
  if (!serving.kubeconfig.empty() && (serving.speed != 0 || !serving.is_in_the_past())) playing.start(kPlayPeriod);
  following.start(kFollowPeriod);
  loop.run_until([&] { return stopped; });
}

Result<Exit> run_serve(const Arguments& arguments) {
  const Result<Serving> serving = serving_flags(arguments);
  RECKON_TRY(serving);
  Follower follower(arguments);
  Result<History> history = open_history(arguments);
  RECKON_TRY(history);
  const Result<Moment> moment = history->at(serving->at, {});
  RECKON_TRY(moment);
  Result<ServedHistory> served = ServedHistory::open(std::move(*history), masking_for(arguments));
  RECKON_TRY(served);
  KubernetesApi api;
  Player player(*served, api);
  if (!serving->kubeconfig.empty()) RECKON_TRY(player.jump_to(serving->at));
  reading_progress().clear();

  EventLoop loop;
  bool stopped = false;
  loop.on_stop_signal([&] { stopped = true; });
  pass_stop_signals_to_this_thread();
  const Gate gate;
  PageEndpoint page(loop, *served, gate, {.source = source_words(arguments), .program = std::string(program_name())});
  const Result<ListenAddress> address = page.listen(serving->page_port);
  RECKON_TRY(address);
  std::string greeting =
      fmt::format("Serving until Ctrl-C. Open:\n  http://{}/?token={}{}\n", address->to_string(), gate.token(),
                  serving->is_in_the_past() ? fmt::format("#until={}", moment->seq()) : "");
  Result<std::unique_ptr<HttpServer>> api_server;
  if (!serving->kubeconfig.empty()) {
    api_server = serve_api(api, gate, serving->api_port, serving->kubeconfig);
    RECKON_TRY(api_server);
    greeting += fmt::format("The API on https://{} has {} as of {}. Try:\n  kubectl --kubeconfig {} get all -A\n",
                            (*api_server)->address().to_string(), counted(api.objects(), "object"),
                            display_moment(player.seq(), player.time()), printable(shell_word(serving->kubeconfig)));
  }
  fmt::print(stderr, "{}", greeting);
  keep_serving(loop, stopped, *serving, follower, *served, page, player);
  return Exit::kSuccess;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "SOURCE",
          "Serve a history to a browser, kubectl and k9s, read-only and on loopback",
          "reckon serve incident --at 2026-01-31T09:30:00Z --write-kubeconfig then.kubeconfig",
          1,
          1,
          {kWriteKubeconfigFlag, kAtFlag, kSpeedFlag, kPortFlag, kPagePortFlag, kWithFlag, kSourceKeyFlag,
           kShowSecretsFlag},
          run_serve};
}

}  // namespace reckon
