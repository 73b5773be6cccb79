#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "adapters/system/load.h"
#include "reckon/function_ref.h"
#include "reckon/loop.h"
#include "store/io/files.h"

struct epoll_event;

namespace reckon {

// Sockets, timers, signals and other threads' messages, on epoll. Only post() may be called from another thread.
class EventLoop final : public Loop {
 public:
  struct Readiness {
    bool read = false;
    bool write = false;
  };

  // Throws if the process is out of file descriptors.
  EventLoop();

  Duration now() const override;
  Time wall() const override;
  void post(std::function<void()> task) override;

  // A busy loop looks at its batched descriptors only every few milliseconds, and takes more at a time.
  enum class Pace : uint8_t { kPrompt, kBatched };

  // Calls `ready` in each round in which `fd` is. Watching again replaces both. An error counts as readable.
  void watch(int fd, Readiness wanted, std::function<void(Readiness)> ready, Pace pace = Pace::kPrompt);
  void unwatch(int fd);

  // Takes over SIGINT and SIGTERM, and ignores SIGPIPE. Call it before any other thread starts.
  void on_stop_signal(std::function<void()> handler);

  // Asks `done` before each round.
  void run_until(FunctionRef<bool()> done);

 private:
  struct Watch {
    std::function<void(Readiness)> ready;
    Pace pace;
  };

  void run_posted();
  void take_batch();
  void dispatch(std::span<const epoll_event> events);
  int epoll_for(Pace pace) const { return (pace == Pace::kPrompt ? epoll_ : batched_).get(); }

  Load load_;
  Timer beat_{*this, [this] {
                if (!beat_.yield_if_late()) take_batch();
              }};
  Descriptor batched_;
  Descriptor epoll_;
  Descriptor wakeup_;
  Descriptor signals_;
  std::unordered_map<int, Watch> watched_;
  std::mutex posted_mutex_;
  std::vector<std::function<void()>> posted_;
};

}  // namespace reckon
