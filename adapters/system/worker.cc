#include "reckon/worker.h"

namespace reckon {

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Worker::run(std::function<void()> job, std::function<void()> done) {
  completions_->push_back(std::move(done));
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
  if (!thread_.joinable())
    thread_ = std::thread([this, completions = std::weak_ptr(completions_)] { work(completions); });
}

void Worker::work(const std::weak_ptr<Queue>& completions) {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    loop_.post([completions] {
      const std::shared_ptr<Queue> waiting = completions.lock();
      if (!waiting) return;
      const std::function<void()> done = std::move(waiting->front());
      waiting->pop_front();
      done();
    });
  }
}

}  // namespace reckon
