// For an outside system that an External does not fit: one that pushes events, or needs a session kept open.
#pragma once

#include <functional>
#include <memory>

#include "reckon/http.h"
#include "reckon/loop.h"
#include "reckon/question.h"
#include "reckon/result.h"

namespace reckon {

// It is asked when an External would be, but keeps its own periods, deadlines and order. A stop does not wait for it,
// and an action that a restart interrupts fails with kOutcomeUnknown and is not repeated.
// All calls, to it and by it, are on the loop's thread, which it must never block: see worker.h.
class Answerer {
 public:
  // After an error, an action is asked again with back-off. For any other question it is up to the answerer to go on.
  using Deliver = std::function<void(const Result<Value>& answer)>;

  virtual ~Answerer() = default;

  // Calls `deliver` at once or later; for a live question, again whenever the answer may have changed.
  // Asking what is already asked starts over: only an answer begun after this call may be delivered.
  virtual void ask(const Key& question, Deliver deliver) = 0;

  // Nothing more is delivered for it. It may not have been asked.
  virtual void forget(const Key& question) = 0;
};

// What Controller::answerer is given. The loop outlives the answerer.
struct AnswererContext {
  Loop& loop;
  Value config;  // What View::setting() reads.
  std::function<std::unique_ptr<Transport>(const HttpService& service)> connect;
  std::function<std::unique_ptr<Transport>()> connect_for_exec = {};  // To the API server, for one request: see exec.h.
};

}  // namespace reckon
