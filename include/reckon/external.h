// Calls to outside systems. A reducer asks with View::ask(question(TYPE, arguments)), and an External makes the call.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "reckon/question.h"
#include "reckon/result.h"
#include "reckon/time.h"

namespace reckon {

// An *observation* has a type of mode kLive. It is polled while some reducer asks, on standbys and under --shadow too,
// so it must change nothing.
//
// An *action* has a type of mode kAction. It starts after its decision is on disk, on the leader only, and never under
// --shadow. Its answer stands while the reducer goes on asking. A failure, a crash or a new leader makes it run again,
// so it must be safe to repeat. It waits for any action of the same object that is no longer asked and still runs.
//
// Neither runs in `plan` or in a replay. Answers and failures are logged.
struct External {
  struct Call {
    Value arguments;
    Value secret;
    Duration deadline = 0;                         // In steady_time().
    const std::atomic<bool>* abandoned = nullptr;  // Set once nobody waits for the result.

    Duration time_left() const;
    bool cancelled() const { return time_left() <= 0 || (abandoned != nullptr && *abandoned); }
  };

  // It may block, and should return once the call is cancelled. An error or an exception is a failure: try_ask()
  // shows it, and the call is made again after 1 s, and then after twice as long each time, up to a minute.
  // Values cross threads as JSON, so bytes that may not be UTF-8 must be in base64.
  using Handler = std::function<Result<Value>(const Call& call)>;

  // Up to this many calls run at once, each on a thread of its own. A call that is past its deadline does not count.
  static constexpr size_t kMostCalls = 64;

  QuestionType type;

  // Makes the handler of one thread, with the settings that View::setting() reads. No other thread uses that handler,
  // so it can keep a client without a lock.
  std::function<Handler(const Value& config)> open;

  Duration timeout = 30 * kSecond;
  Duration period = 30 * kSecond;  // From the end of one poll to the next.
};

// For External::open: each thread makes a Client(config), and calls this method of it.
template <typename Client>
auto with_client(Result<Value> (Client::*method)(const External::Call&)) {
  return [method](const Value& config) -> External::Handler {
    return [method, client = std::make_shared<Client>(config)](const External::Call& call) {
      return (*client.*method)(call);
    };
  };
}

}  // namespace reckon
