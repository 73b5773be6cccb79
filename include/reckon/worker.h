#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "reckon/loop.h"

namespace reckon {

// A thread for what would stall the loop. It starts with the first job, and runs jobs in order.
class Worker {
 public:
  explicit Worker(Loop& loop) : loop_(loop) {}

  // Waits for the job under way. No other job runs, and no `done` is called.
  ~Worker();

  // `job` runs on the worker's thread: it must not throw, nor share a Value with the loop. Then `done` runs on the
  // loop.
  void run(std::function<void()> job, std::function<void()> done);

 private:
  using Queue = std::deque<std::function<void()>>;

  void work(const std::weak_ptr<Queue>& completions);

  Loop& loop_;
  std::shared_ptr<Queue> completions_ = std::make_shared<Queue>();  // The loop's alone.
  std::mutex mutex_;
  std::condition_variable changed_;
  Queue jobs_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace reckon
