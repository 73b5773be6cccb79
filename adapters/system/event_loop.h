#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "adapters/system/loop.h"
#include "core/base/function_ref.h"
#include "store/files.h"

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

  // Calls `ready` in each round in which `fd` is. Watching again replaces both. An error counts as readable.
  void watch(int fd, Readiness wanted, std::function<void(Readiness)> ready);
  void unwatch(int fd);

  // Takes over SIGINT and SIGTERM, and ignores SIGPIPE. Call it before any other thread starts.
  void on_stop_signal(std::function<void()> handler);

  // Asks `done` before each round.
  void run_until(FunctionRef<bool()> done);

 private:
  void run_posted();
  int wait_for(std::span<epoll_event> events, Duration wait);

  Duration window_began_ = 0;
  Duration window_cpu_ = 0;
  bool busy_ = false;
  Descriptor epoll_;
  Descriptor wakeup_;
  Descriptor signals_;
  std::unordered_map<int, std::function<void(Readiness)>> watched_;
  std::mutex posted_mutex_;
  std::vector<std::function<void()>> posted_;
};

}  // namespace reckon
