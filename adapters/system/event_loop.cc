#include "adapters/system/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "reckon/clock.h"

namespace reckon {
namespace {

using Events = std::array<epoll_event, 64>;

int checked(int result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

}  // namespace

EventLoop::EventLoop()
    : batched_(checked(epoll_create1(EPOLL_CLOEXEC), "cannot make an event loop")),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "cannot make an event loop")),
      wakeup_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event loop")) {
  watch(wakeup_.get(), {.read = true}, [this](Readiness) { run_posted(); });
  watch(batched_.get(), {.read = true}, [this](Readiness) { take_batch(); });
}

Duration EventLoop::now() const { return steady_time(); }
Time EventLoop::wall() const { return wall_time(); }

void EventLoop::post(std::function<void()> task) {
  std::unique_lock lock(posted_mutex_);
  posted_.push_back(std::move(task));
  const bool first = posted_.size() == 1;
  lock.unlock();
  if (first) eventfd_write(wakeup_.get(), 1);
}

void EventLoop::run_posted() {
  eventfd_t count = 0;
  eventfd_read(wakeup_.get(), &count);
  std::unique_lock lock(posted_mutex_);
  const std::vector<std::function<void()>> tasks = std::exchange(posted_, {});
  lock.unlock();
  for (const auto& task : tasks) task();
}

void EventLoop::watch(int fd, Readiness wanted, std::function<void(Readiness)> ready, Pace pace) {
  epoll_event event{(wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U), {.fd = fd}};
  if (const auto found = watched_.find(fd); found != watched_.end() && found->second.pace != pace) unwatch(fd);
  const bool added = watched_.insert_or_assign(fd, Watch{std::move(ready), pace}).second;
  // The kernel forgets a descriptor that was closed, and its number may have been given out again.
  if (!added && epoll_ctl(epoll_for(pace), EPOLL_CTL_MOD, fd, &event) == 0) return;
  checked(epoll_ctl(epoll_for(pace), EPOLL_CTL_ADD, fd, &event), "cannot watch a socket");
}

void EventLoop::unwatch(int fd) {
  if (const auto watch = watched_.extract(fd)) epoll_ctl(epoll_for(watch.mapped().pace), EPOLL_CTL_DEL, fd, nullptr);
}

void EventLoop::on_stop_signal(std::function<void()> handler) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  if (!signals_)
    signals_ = Descriptor(checked(signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK), "cannot take signals"));
  watch(signals_.get(), {.read = true}, [this, handler = std::move(handler)](Readiness) {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) > 0) handler();
  });
}

void EventLoop::take_batch() {
  Events events;
  const int count = std::max(epoll_wait(batched_.get(), events.data(), events.size(), 0), 0);
  const bool was_busy = load_.busy();
  load_.note(now(), count > 0);
  if (load_.busy() != was_busy) {
    epoll_event event{load_.busy() ? 0U : EPOLLIN, {.fd = batched_.get()}};
    checked(epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, batched_.get(), &event), "cannot watch a socket");
  }
  if (load_.busy()) beat_.start(Load::kBeat);
  dispatch(std::span(events).first(count));
}

void EventLoop::dispatch(std::span<const epoll_event> events) {
  for (const epoll_event& event : events) {
    const auto found = watched_.find(event.data.fd);
    if (found == watched_.end()) continue;
    const std::function<void(Readiness)> ready = found->second.ready;  // It may unwatch itself.
    ready({(event.events & ~EPOLLOUT) != 0, (event.events & EPOLLOUT) != 0});
  }
}

void EventLoop::run_until(FunctionRef<bool()> done) {
  Events events;
  while (!done()) {
    const Duration deadline = next_deadline();
    const Duration wait = deadline < 0 ? kHour : std::clamp<Duration>(deadline - now(), 0, kHour);
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(),
                                 static_cast<int>((wait + kMillisecond - 1) / kMillisecond));
    if (count < 0 && errno != EINTR) checked(count, "cannot wait for events");
    // After a pause of the process, a Lease that ran out must be noticed before a waiting write gets its socket.
    if (deadline >= 0 && now() - deadline > kSecond) run_due_timers();
    dispatch(std::span(events).first(std::max(count, 0)));
    run_due_timers();
  }
}

}  // namespace reckon
